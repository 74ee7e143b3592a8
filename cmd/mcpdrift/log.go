package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/check"
	"github.com/mcpdrift/mcpdrift/internal/report"
)

var logCommand = &cli.Command{
	Name:      "log",
	Usage:     "show a server's history, or write its release notes",
	ArgsUsage: "NAME|npm:PACKAGE|pypi:PACKAGE",
	Description: `It reads the stored versions and the commits. As Markdown it gives notes to publish, by release.
As HTML it gives a picture of every tool in every version.

Example:
  mcpdrift log notes
  mcpdrift log notes --format markdown > CHANGES.md
  mcpdrift log notes --format html > history.html
  mcpdrift log npm:chrome-devtools-mcp --history 10`,
	Flags: slices.Concat([]cli.Flag{formatFlag(report.LogFormats()), verboseFlag(), strictFlag(), historyFlag(), envFlag()},
		releaseFlags(), projectFlags()),
	Action: log,
}

func log(c *cli.Context) error {
	if c.NArg() != 1 {
		return errors.New("log takes one server's name, as in: mcpdrift log notes")
	}
	if err := checkFormat(c.String("format"), report.LogFormats()); err != nil {
		return err
	}
	p, err := newProject(c)
	if err != nil {
		return err
	}
	publishing := c.String("format") == "markdown"
	options := check.LogOptions{ByRelease: publishing, Pictured: c.String("format") == "html"}
	options.History, err = historyLength(c)
	if err != nil {
		return err
	}
	past, err := check.Log(c.Context, p, c.Args().First(), options)
	if err != nil {
		return err
	}
	if publishing {
		for _, gap := range past.Gaps {
			fmt.Fprintln(os.Stderr, "mcpdrift:", text.Line(gap))
		}
	}
	past.View = report.View{Verbose: c.Bool("verbose"), Width: screenWidth()}
	return report.WriteLog(os.Stdout, c.String("format"), past, colorful())
}
