package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/internal/smoke"
)

var smokeCommand = &cli.Command{
	Name:      "smoke",
	Usage:     "call the tools for real, and compare what they do with the pin",
	ArgsUsage: "NAME... [-- COMMAND ARG...]",
	Description: `The server must be pinned. Its smoke_test block says what may be called. Without one,
tools marked readOnlyHint run unattended, and any other call is asked about on a terminal.
With several servers, write --allow and --surface as NAME=VALUE.

Example:
  mcpdrift smoke notes --dry-run
  mcpdrift smoke notes --pin
  mcpdrift smoke notes --allow add_note --allow update_note --allow delete_note
  mcpdrift smoke notes crm --allow notes=add_note
  mcpdrift smoke crm --surface api-surface.yaml --update`,
	Flags: slices.Concat([]cli.Flag{
		&cli.StringSliceFlag{Name: "allow", Usage: "send `ACTION` (TOOL or TOOL.ACTION) without asking"},
		switchFlag("dry-run", "print the plan, and call nothing"),
		valuesFlag("surface", "also read the smoke_test block of `FILE`, an api-surface.yaml; one for each server"),
		switchFlag("pin", "pin the shapes of the results, or widen those that are pinned"),
		acceptShapesFlag(),
		switchFlag("update", "record the run in the --surface file, or else in the config"),
	}, liveFlags(), gateFlags(), projectFlags(), listFlags()),
	Action: reporting(smokeTest),
}

func smokeTest(c *cli.Context, project *server.Project, out *output) error {
	if c.NArg() == 0 {
		return errors.New("smoke calls real tools, so it takes the name of each server, as in: mcpdrift smoke NAME")
	}
	servers, err := selected(c, project, c.Args().Slice())
	if err != nil {
		return err
	}
	flags, err := flagsByServer(c, c.Args().Slice())
	if err != nil {
		return err
	}
	abort, stop := secondSignal()
	defer stop()
	consent := call.Attended(nil)
	var tests []smoke.Test
	for _, s := range servers {
		own := flags[s.Name]
		shapes, err := shapeRequest(c, own)
		if err != nil {
			return err
		}
		consent.Allow = own["allow"]
		test, err := smoke.Prepare(project, s, smoke.Options{
			Consent: consentFor(s.Name, consent, len(servers) > 1),
			DryRun:  c.Bool("dry-run"),
			Surface: own.one("surface"),
			Update:  c.Bool("update"),
			Shapes:  shapes,
			Abort:   abort,
			Fails:   out.Fails,
		})
		if err != nil {
			return err
		}
		tests = append(tests, test)
	}
	var outcomes []report.Server
	for _, test := range tests {
		outcomes = append(outcomes, test.Run(c.Context))
	}
	return out.finish(outcomes...)
}

// secondSignal returns a context that ends at the second Ctrl-C. The first only starts the cleanup.
func secondSignal() (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	// A closed pipe must not end the run between a write and its cleanup.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		defer cancel()
		messages := []string{"stopping, and cleaning up; interrupt again to give that up", "giving up"}
		for _, message := range messages {
			select {
			case <-signals:
				fmt.Fprintln(os.Stderr, "\n"+message)
			case <-ctx.Done():
				return
			}
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		cancel()
	}
}
