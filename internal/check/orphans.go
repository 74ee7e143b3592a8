package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/refs"
	"github.com/mcpdrift/mcpdrift/rules"
)

// orphans returns a finding for the lines that use a server's name after a change has taken that
// name out of the client's file. The server is now called current, or is gone if that is "".
// Only an imported name is known to be the client's; any other may be just a label.
func (r *repository) orphans(ctx context.Context, former *config.Server, current string) ([]rules.Finding, error) {
	if !former.IsImported() {
		return nil, nil
	}
	index, err := r.index()
	if err != nil && !errors.Is(err, refs.ErrNoFiles) {
		return nil, err
	}
	lines, err := index.Orphans(ctx, former.Name, current)
	if err != nil || len(lines) == 0 {
		return nil, err
	}
	message := fmt.Sprintf("the client no longer has %q, so its tools cannot be called", former.Name)
	if current != "" {
		message = fmt.Sprintf("the client now calls it %q, so mcp__%s matches nothing", current, former.Name)
	}
	f := rules.ReferenceStale.Finding("", "", message, "server", former.Name)
	f.References = lines
	f.Detail = "Edit these lines by hand; refs does not know a server's former name."
	return []rules.Finding{f}, nil
}

// addOrphans reports the lines that the server's new name in the client's file leaves behind.
func (c *comparison) addOrphans(ctx context.Context) error {
	former, _ := c.entryInBase() // addWeakenings says if the base's config was not read
	if former == nil || c.index == nil || !c.entry.IsImported() || c.isCalled(former.Name) {
		return nil
	}
	findings, err := c.repository.orphans(ctx, former, c.entry.Name)
	c.outcome.Add(c.policy, findings...)
	return err
}

// isCalled reports whether the config says that clients know the server by a name.
func (c *comparison) isCalled(name string) bool {
	return name == c.entry.Name || slices.Contains(c.entry.Replay.Names, name)
}

// newNameOf returns the name of a server that is new in the config and is reached as a deleted one was, or "".
func newNameOf(deleted *config.Server, base, current *config.File) string {
	for _, s := range current.Servers {
		if base.Server(s.Name) == nil && s.IsImported() && s.SameLaunch(deleted) {
			return s.Name
		}
	}
	return ""
}
