package main

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/check"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/server"
)

var pinCommand = &cli.Command{
	Name:      "pin",
	Usage:     "write or refresh contracts, and show the drift that this takes in",
	ArgsUsage: "[NAME...] [-- COMMAND ARG...]",
	Description: `The first pin of a name adds its address to the config. With no NAME, it pins every
server there. A list that holds a secret is not pinned.

Example:
  mcpdrift pin memory -- npx -y @modelcontextprotocol/server-memory
  mcpdrift pin vendor --url https://mcp.example.com/mcp -H 'Authorization: Bearer ${TOKEN}'
  mcpdrift pin notes --as 1.4.0 --from tools.json
  mcpdrift pin notes --keep-baseline --from npm:notes@1.2.0
  mcpdrift pin notes --history 5`,
	Flags: slices.Concat([]cli.Flag{
		labelFlag(),
		&cli.StringFlag{Name: "from", Usage: "pin the saved list in `FILE`, - for standard input, or a published release"},
		switchFlag("keep-baseline", "record an older release, and leave the baseline as it is"),
		switchFlag("allow-empty", "pin a list without tools"),
		historyFlag(),
		jobsFlag(),
	}, liveFlags(), releaseFlags(), reportFlags(), projectFlags(), listFlags()),
	Action: reporting(pin),
}

func labelFlag() cli.Flag {
	return &cli.StringFlag{Name: "as", Usage: "name the pin `LABEL`", DefaultText: declaredVersion}
}

func pin(c *cli.Context, p *server.Project, out *output) error {
	chosen, err := selection(c, c.Args().Slice())
	if err != nil {
		return err
	}
	options := check.PinOptions{
		As:           c.String("as"),
		AllowEmpty:   c.Bool("allow-empty"),
		KeepBaseline: c.Bool("keep-baseline"),
	}
	from, err := savedList(c)
	if err != nil {
		return err
	}
	saved := from != ""
	options.History, err = historyLength(c)
	if err != nil {
		return err
	}
	addressed := chosen.Address != nil
	var outcomes []report.Server
	switch {
	case saved && options.History > 0:
		return errors.New("give either --from or --history, not both")
	case saved && addressed:
		return errors.New("give either --from or an address, not both")
	case (saved || addressed) && c.NArg() != 1:
		return errors.New("name the one server to pin, " +
			"as in: mcpdrift pin NAME -- COMMAND, or: mcpdrift pin NAME --from FILE")
	case saved:
		outcomes, err = check.PinSaved(c.Context, p, c.Args().First(), from, options)
	default:
		outcomes, err = check.Pin(c.Context, p, chosen, options)
	}
	if err != nil {
		return err
	}
	return out.finish(outcomes...)
}

// pinsNewServer reports whether the command is the first pin of a server that the project of a
// config does not know. That starts a project where it is run, as in a package of a monorepo.
func pinsNewServer(c *cli.Context, configPath string) bool {
	located := c.IsSet("from") || c.IsSet("url") || len(serverCommand(c)) > 0
	if c.Command.Name != "pin" || !located {
		return false
	}
	name := c.Args().First()
	store := contract.Store{Dir: filepath.Join(filepath.Dir(configPath), server.ContractsFolder)}
	if _, err := store.Versions(name); !errors.Is(err, contract.ErrNotPinned) {
		return false
	}
	file, err := config.Load(configPath)
	return err != nil || file.Server(name) == nil
}
