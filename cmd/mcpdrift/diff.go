package main

import (
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/mcpdrift/mcpdrift/internal/check"
	"github.com/mcpdrift/mcpdrift/internal/server"
)

var diffCommand = &cli.Command{
	Name:      "diff",
	Usage:     "compare two saved lists, pinned versions or published releases",
	ArgsUsage: "OLD NEW",
	Description: `Each side is a saved list, a pin or a release. A saved list is a file, a folder, or - for standard input.
A pin is NAME@VERSION, NAME for the baseline, or NAME@git:REF for the baseline at a git ref.
A release is npm:PACKAGE@VERSION or pypi:PACKAGE@VERSION. It is installed and run, with the words after --.

Example:
  mcpdrift diff npm:@playwright/mcp@0.0.59 npm:@playwright/mcp@0.0.73
  mcpdrift diff notes@1.4.0 notes@2.0.0
  mcpdrift diff notes@git:v1.4.0 notes
  mcpdrift diff old.json new.json --format json`,
	Flags: slices.Concat([]cli.Flag{
		&cli.StringFlag{Name: "timeout", Usage: "give up after `TIME`", DefaultText: "no limit"},
		envFlag(),
	}, releaseFlags(), gateFlags(), projectFlags(), listFlags()),
	Action: reporting(diff),
}

func diff(c *cli.Context, p *server.Project, out *output) error {
	if c.NArg() != 2 {
		return errors.New("diff takes two lists, as in: mcpdrift diff old.json new.json")
	}
	outcome, err := check.Diff(c.Context, p, c.Args().Get(0), c.Args().Get(1))
	if err != nil {
		return err
	}
	return out.finish(outcome)
}
