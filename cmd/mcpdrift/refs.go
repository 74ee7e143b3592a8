package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/mcpdrift/mcpdrift/internal/check"
	"github.com/mcpdrift/mcpdrift/internal/server"
)

var refsCommand = &cli.Command{
	Name:      "refs",
	Usage:     "find the lines of this repository that no longer fit the pins, offline",
	ArgsUsage: "[NAME...]",
	Description: `It reads the text that git tracks: skills, prompts, clients' settings, docs and code.

Example:
  mcpdrift refs
  mcpdrift refs --fix
  mcpdrift refs notes --against next.json`,
	Flags: slices.Concat([]cli.Flag{
		&cli.StringFlag{Name: "against", Usage: "preview an upgrade to `LIST`: a file, -, NAME@VERSION or a published release"},
		switchFlag("fix", "make the edits that are certain, and add successors to deny rules, ask rules and hooks"),
		envFlag(),
	}, releaseFlags(), gateFlags(), projectFlags()),
	Action: reporting(findReferences),
}

func findReferences(c *cli.Context, p *server.Project, out *output) error {
	options := check.RefsOptions{Names: c.Args().Slice(), Against: c.String("against"), Fix: c.Bool("fix")}
	outcomes, err := check.Refs(c.Context, p, options)
	if err != nil {
		return err
	}
	return out.finish(outcomes...)
}
