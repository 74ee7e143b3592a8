package replay

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/internal/server"
)

// A pinChoice is every contract that a server has had, and the one that the user chose.
type pinChoice struct {
	versions []history.Version // oldest first
	chosen   int
	file     string   // of the chosen one, if the working tree has it
	gaps     []string // see [history.Past]
}

// choosePin reads a server's past for a command. ref is NAME, NAME@VERSION or NAME@git:REF.
func choosePin(ctx context.Context, project *server.Project, command, ref string) (pinChoice, error) {
	name, wanted, _ := strings.Cut(ref, "@")
	past, err := project.Past(ctx, name)
	if err != nil {
		if info, statErr := os.Stat(ref); statErr == nil && !info.IsDir() {
			err = fmt.Errorf("name the server before the traces, as in: mcpdrift %s NAME %s", command, ref)
		}
		return pinChoice{}, err
	}
	source, err := project.ReadPin(ctx, name, wanted)
	if err != nil {
		return pinChoice{}, err
	}
	c := pinChoice{versions: past.Versions(), file: source.File, gaps: past.Gaps}
	c.chosen = slices.IndexFunc(past.Pins, func(pin history.Pin) bool { return pin.Stored && pin.Label == source.Label })
	if c.chosen < 0 { // one from a git ref is known by its content
		c.chosen = past.IndexOf(source.Snapshot)
	}
	if c.chosen < 0 { // it is on another branch, so none of this branch's came before it
		c.versions = slices.Insert(c.versions, 0, history.Version{Label: source.Label, Snapshot: source.Snapshot})
		c.chosen = 0
	}
	return c, nil
}
