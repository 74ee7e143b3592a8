package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/check"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/replay"
	"github.com/mcpdrift/mcpdrift/internal/report"
)

func init() { commands = append(commands, replayCommand) }

var replayCommand = &cli.Command{
	Name:      "replay",
	Usage:     "find the recorded calls that a change breaks, and why runs failed",
	ArgsUsage: "NAME[@VERSION] [FILE...] [-- COMMAND ARG...]",
	Description: `It judges the calls against the pin and the live list, and calls no tool unless
given --live. Each FILE is a trace, a log or a transcript, or - for standard input.
With none, the saved calls are read.

Example:
  mcpdrift replay notes calls.jsonl
  mcpdrift replay notes@1.4.0 traces/*.json.gz --against notes@2.0.0
  mcpdrift replay notes calls.jsonl --save`,
	Flags: slices.Concat([]cli.Flag{
		&cli.StringFlag{Name: "against", Usage: "judge by `LIST`, a file or NAME@VERSION", DefaultText: "the live list"},
		&cli.StringSliceFlag{Name: "alias", KeepSpace: true, Usage: "take the server that traces call `NAME` to be this one"},
		&cli.BoolFlag{Name: "show-values", Usage: "show recorded arguments and errors, with secrets masked", DisableDefaultText: true},
		&cli.BoolFlag{Name: "save", Usage: "keep an impersonal call of each shape beside the contract, for check", DisableDefaultText: true},
	}, liveFlags(), gateFlags(), projectFlags(), listFlags()),
	Action: replayCalls,
}

func replayCalls(c *cli.Context) error {
	start := time.Now()
	if c.NArg() == 0 {
		return errors.New("replay takes a server and traces, as in: mcpdrift replay NAME calls.jsonl")
	}
	out, err := newOutput(c)
	if err != nil {
		return err
	}
	r, err := newRun(c)
	if err != nil {
		return err
	}
	name, label, _ := strings.Cut(c.Args().First(), "@")
	if _, err := r.Store.Versions(name); err != nil {
		if info, missing := os.Stat(c.Args().First()); missing == nil && !info.IsDir() {
			return fmt.Errorf("name the server before the traces, as in: mcpdrift replay NAME %s", c.Args().First())
		}
		return err
	}
	o := replay.Options{Name: name, ShowValues: c.Bool("show-values"), Collect: c.Bool("save")}
	if o.Pins, o.Pin, err = pins(r.Store, name, label); err != nil {
		return err
	}
	files, err := traces(c, r.Store, name)
	if err != nil {
		return err
	}
	pin := o.Pins[o.Pin]
	s := report.Server{Name: name, From: pin.Label, File: check.Relative(r.Store.Path(name, pin.Label))}
	server, failure, err := newList(c, r, &o)
	if err != nil {
		return err
	}
	if s.Error = failure; failure != nil {
		return out.finish(s)
	}
	o.Policy, o.Config = r.Policy(server, o.Masker), server.Replay
	o.Config.Names = append(c.StringSlice("alias"), o.Config.Names...)
	if address, err := url.Parse(server.URL); err == nil {
		o.Host = address.Hostname()
	}
	s.To, s.Tools = o.Against.Label, len(o.Against.Snapshot.Tools)

	played := replay.New(o)
	for _, file := range files {
		if err := readTrace(c.Context, played, file); err != nil {
			return err
		}
	}
	if err := played.Report(&s); err != nil {
		return err
	}
	if c.Bool("save") {
		notes, err := played.Save(r.Store)
		if s.Notes = append(s.Notes, notes...); err != nil {
			s.Error = check.Failure(err, o.Masker)
		}
	}
	s.Duration = time.Since(start)
	return out.finish(s)
}

// pins loads every version of a server, and finds the labelled one or else the baseline.
func pins(store contract.Store, name, label string) (all []replay.Version, chosen int, err error) {
	labels, err := store.Versions(name)
	if err == nil && label != "" && !slices.Contains(labels, contract.Label(label)) {
		_, _, err = store.Load(name, label) // for its message
	}
	for i := 0; err == nil && i < len(labels); i++ {
		all = append(all, replay.Version{Label: labels[i]})
		if all[i].Snapshot, _, err = store.Load(name, labels[i]); label == "" || labels[i] == contract.Label(label) {
			chosen = i
		}
	}
	return all, chosen, err
}

// traces returns the files to read. It looks at them first, so that a typo costs no wait for a server.
func traces(c *cli.Context, store contract.Store, name string) ([]string, error) {
	files := c.Args().Tail()
	if len(files) == 0 {
		saved, err := replay.LoadSaved(store, name)
		if err != nil {
			return nil, err
		} else if saved.Len() == 0 {
			return nil, fmt.Errorf("%s has no saved calls; give a trace, as in: mcpdrift replay %[1]s calls.jsonl", name)
		}
		return []string{saved.Path}, nil
	}
	var unique []string
	for _, file := range files {
		switch info, err := os.Stat(file); {
		case file == "-" && c.String("against") == "-":
			return nil, errors.New("only one of the trace and --against can be standard input")
		case file == "-":
		case errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("%s: no such file; give a trace, or - for standard input", file)
		case err != nil:
			return nil, err
		case info.IsDir():
			return nil, fmt.Errorf("%s is a folder; give the traces in it, as in %s/*", file, strings.TrimRight(file, `/\`))
		}
		if !slices.Contains(unique, file) {
			unique = append(unique, file)
		}
	}
	return unique, nil
}

// newList fills in the list that calls are judged by, and returns the server's config.
func newList(c *cli.Context, r *check.Run, o *replay.Options) (*config.Server, *report.Error, error) {
	if ref := c.String("against"); ref != "" {
		if _, given, _ := address(c); given {
			return nil, nil, errors.New("--against stands in for the live server; give that or an address, not both")
		}
		source, err := r.Read(ref, os.Stdin)
		if err == nil && source.Snapshot.Tools == nil {
			err = fmt.Errorf("%s has no list of tools", ref)
		}
		o.Against = replay.Version{Label: cmp.Or(source.Label, ref), Snapshot: source.Snapshot}
		return entry(r, o.Name), nil, err
	}
	servers, err := selected(c, r, []string{o.Name})
	if err != nil {
		return nil, nil, fmt.Errorf("%w; or judge by a saved list, with --against", err)
	}
	live, failure := r.Fetch(c.Context, servers[0], o.Pins[o.Pin].Snapshot)
	if failure == nil {
		o.Against, o.Masker = replay.Version{Label: check.Version(live.Snapshot, live.Masker), Snapshot: live.Snapshot}, live.Masker
	}
	return servers[0], failure, nil
}

// readTrace reads beside the caller, since an idle pipe would not notice Ctrl-C.
func readTrace(ctx context.Context, r *replay.Replay, file string) error {
	done := make(chan error, 1)
	go func() {
		if file == "-" {
			done <- r.Read(ctx, "stdin", os.Stdin)
			return
		}
		f, err := os.Open(file)
		if err == nil {
			defer f.Close()
			err = r.Read(ctx, check.Relative(file), f)
		}
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return errors.New("interrupted")
	}
}
