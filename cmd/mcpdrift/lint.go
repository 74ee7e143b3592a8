package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/mcpdrift/mcpdrift/internal/check"
	"github.com/mcpdrift/mcpdrift/internal/server"
)

var lintCommand = &cli.Command{
	Name:      "lint",
	Usage:     "report every defect of a list, however old",
	ArgsUsage: "[NAME...|FILE] [-- COMMAND ARG...]",
	Description: `A configured NAME is read live. A file, - or NAME@VERSION is read offline. With no NAME, it
reads every server of the config. For several servers, it also reports the tool names that
they share, and totals that are past a client's limit.

Example:
  mcpdrift lint notes
  mcpdrift lint tools.json
  mcpdrift lint npm:@playwright/mcp
  mcpdrift lint -- npx -y @modelcontextprotocol/server-memory`,
	Flags:  slices.Concat([]cli.Flag{jobsFlag()}, liveFlags(), releaseFlags(), gateFlags(), projectFlags(), listFlags()),
	Action: reporting(lint),
}

func lint(c *cli.Context, p *server.Project, out *output) error {
	chosen, err := selection(c, c.Args().Slice())
	if err != nil {
		return err
	}
	outcomes, err := check.Lint(c.Context, p, chosen)
	if err != nil {
		return err
	}
	return out.finish(outcomes...)
}
