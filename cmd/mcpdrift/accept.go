package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/mcpdrift/mcpdrift/internal/check"
	"github.com/mcpdrift/mcpdrift/internal/server"
)

var acceptCommand = &cli.Command{
	Name:      "accept",
	Usage:     "pin, and record why the breaks that this takes in are meant",
	ArgsUsage: "[NAME...] [-- COMMAND ARG...]",
	Description: `The acceptance lets those breaks through the pull request and the next release, which still
needs a major version. It excuses no secret and no defect, and never needs to be removed.

Example:
  mcpdrift accept notes --reason "search_notes replaces find_notes"
  mcpdrift accept notes --merge-base origin/main --reason "nobody sorts by relevance"`,
	Flags: slices.Concat([]cli.Flag{
		&cli.StringFlag{Name: "reason", Usage: "say in `TEXT` why the breaks are meant (required)"},
		labelFlag(),
		&cli.StringFlag{Name: "from", Usage: "pin the saved list in `FILE`, or - for standard input"},
		jobsFlag(),
	}, baseFlags(), liveFlags(), releaseFlags(), reportFlags(), projectFlags(), listFlags()),
	Action: reporting(accept),
}

func accept(c *cli.Context, p *server.Project, out *output) error {
	chosen, err := selection(c, c.Args().Slice())
	if err != nil {
		return err
	}
	base, err := baseRef(c)
	if err != nil {
		return err
	}
	from, err := savedList(c)
	if err != nil {
		return err
	}
	options := check.AcceptOptions{Reason: c.String("reason"), Base: base, From: from, As: c.String("as")}
	outcomes, err := check.Accept(c.Context, p, chosen, options)
	if err != nil {
		return err
	}
	return out.finish(outcomes...)
}
