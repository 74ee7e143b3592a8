package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/replay"
	"github.com/mcpdrift/mcpdrift/internal/server"
)

var replayCommand = &cli.Command{
	Name:      "replay",
	Usage:     "find the recorded calls that a change breaks, and why runs failed",
	ArgsUsage: "NAME[@VERSION]... [FILE...] [-- COMMAND ARG...]",
	Description: `It judges the calls against the pin and the live list, and calls no tool unless
given --live. Each FILE is a trace, a log or a transcript, or - for standard input.
With none, the saved calls are read. With several servers, write --against, --alias,
--allow and --surface as NAME=VALUE.

Example:
  mcpdrift replay notes calls.jsonl
  mcpdrift replay notes@1.4.0 traces/*.json.gz --against notes@2.0.0
  mcpdrift replay notes crm calls.jsonl --against crm=new.json
  mcpdrift replay notes calls.jsonl --save
  mcpdrift replay notes incident.jsonl --live
  mcpdrift replay notes rerun.jsonl --original incident.jsonl --against notes`,
	Flags: slices.Concat([]cli.Flag{
		valuesFlag("against", "judge by `LIST`, a file or a pin, and not by the live list; one for each server"),
		aliasFlag(),
		switchFlag("fail-on-failed-runs", "exit 1 if a recorded run failed"),
		&cli.StringSliceFlag{
			Name:      "original",
			KeepSpace: true,
			Usage:     "compare the runs with those in `FILE`: fixed, still failing, newly failing or not played",
		},
		switchFlag("show-values", "show recorded arguments and errors, with secrets masked"),
		switchFlag("save", "save a call of each kind for check, with its values replaced, and pin result shapes"),
		acceptShapesFlag(),
		switchFlag("live", "send a call of each kind again, under smoke's safety rules"),
		&cli.StringSliceFlag{
			Name:      "allow",
			KeepSpace: true,
			Usage:     "with --live, send calls of `ACTION` without asking",
		},
		valuesFlag("surface", "with --live, also read the smoke_test block of `FILE`; one for each server"),
	}, liveFlags(), releaseFlags(), gateFlags(), projectFlags(), listFlags()),
	Action: reporting(replayCalls),
}

func aliasFlag() cli.Flag {
	return &cli.StringSliceFlag{
		Name:      "alias",
		KeepSpace: true,
		Usage:     "take the server that traces call `NAME` to be this one",
	}
}

func replayCalls(c *cli.Context, project *server.Project, out *output) error {
	pins, traces := replay.SplitArguments(project, c.Args().Slice())
	switch {
	case c.NArg() == 0:
		return errors.New("replay takes a server and traces, as in: mcpdrift replay NAME calls.jsonl")
	case c.Bool("live") && c.IsSet("against"):
		return errors.New("--live calls the server, and --against stands in for it; give one of them")
	case !c.Bool("live") && (c.IsSet("allow") || c.IsSet("surface")):
		return errors.New("--allow and --surface are for --live; without that, nothing is called")
	case c.IsSet("accept") && len(traces) == 0:
		return errors.New("--accept takes the new shapes from recorded results, so it needs a trace")
	}
	each, err := replayOptions(c, pins, traces)
	if err != nil {
		return err
	}
	outcomes, err := replay.Run(c.Context, project, each...)
	if err != nil {
		return err
	}
	return out.finish(outcomes...)
}

// replayOptions returns the options of each server.
func replayOptions(c *cli.Context, pins, traces []string) ([]replay.Options, error) {
	chosen, err := selection(c, nil)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, pin := range pins {
		name, _, _ := strings.Cut(pin, "@")
		names = append(names, name)
	}
	flags, err := flagsByServer(c, names)
	if err != nil {
		return nil, err
	}
	consent := call.Attended(nil)
	var each []replay.Options
	for i, pin := range pins {
		own := flags[names[i]]
		shapes, err := shapeRequest(c, own)
		if err != nil {
			return nil, err
		}
		o := replay.Options{
			Pin:        pin,
			Traces:     traces,
			Against:    own.one("against"),
			Address:    chosen.Address,
			Aliases:    own["alias"],
			ShowValues: c.Bool("show-values"),
			Save:       c.Bool("save"),
			Shapes:     shapes,

			FailOnFailedRuns: c.Bool("fail-on-failed-runs"),
			Originals:        c.StringSlice("original"),
		}
		if c.Bool("live") {
			consent.Allow = own["allow"]
			o.Resend = &replay.Resend{Consent: consentFor(names[i], consent, len(pins) > 1), Surface: own.one("surface")}
		}
		each = append(each, o)
	}
	return each, nil
}
