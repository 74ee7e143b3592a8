package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/replay"
	"github.com/mcpdrift/mcpdrift/internal/replay/serve"
	"github.com/mcpdrift/mcpdrift/internal/server"
)

var serveCommand = &cli.Command{
	Name:      "serve",
	Usage:     "stand in for a server, from its contract and recorded calls",
	ArgsUsage: "NAME[@VERSION] [TRACE...]",
	Description: `Have an agent's tests start this in place of the server. It lists the pin, refuses
the calls that the pin refuses, and answers the others as the traces show. An
answer that they lack is made up, and marked. The real server is never reached.

With --live, have an agent start this in place of the server. It lists the pin,
and passes calls on to the real server. A tool that is new, or has had a breaking
change, is held back until it is pinned.

Example:
  mcpdrift serve notes
  mcpdrift serve notes incident.jsonl -o rerun.jsonl
  mcpdrift serve notes@2.0.0 traces/*.jsonl --http 8080
  mcpdrift serve vendor --live`,
	Flags: slices.Concat([]cli.Flag{
		&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "add the calls to `FILE`, as record does"},
		&cli.StringFlag{
			Name: "http", DefaultText: "stdio",
			Usage: "listen on `PORT` of loopback, or 0 for a free one, and print the URL",
		},
		&cli.StringFlag{Name: "run", Usage: "play the recorded run at `WHERE`: a trace id, or FILE:LINE"},
		switchFlag("live", "pass calls on to the real server, and hold back the tools that differ from the pin"),
		switchFlag("recorded-only", "fail a call that the traces lack, and make nothing up"),
		aliasFlag(),
	}, projectFlags()),
	Action: servePin,
}

func servePin(c *cli.Context) error {
	if err := checkServeUsage(c); err != nil {
		return err
	}
	project, err := newProject(c)
	if err != nil {
		return err
	}
	var live *config.Server
	if c.Bool("live") {
		name, _, _ := strings.Cut(c.Args().First(), "@")
		if project.Config.Server(name) == nil {
			const format = "--live needs the entry of %q, which %s does not have; " +
				"a client may start mcpdrift in any folder, so give --config with a whole path"
			return fmt.Errorf(format, name, project.ConfigPath)
		}
		servers, err := project.Select(server.Selection{Names: []string{name}})
		if err != nil {
			return err
		}
		live = servers[0]
	}
	// A client that goes away must not kill us before the recording is written.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	err = replay.Serve(c.Context, project, replay.ServeOptions{
		Pin:     c.Args().First(),
		Traces:  c.Args().Tail(),
		Aliases: c.StringSlice("alias"),
		Run:     c.String("run"),
		Live:    live,
		Options: serve.Options{
			HTTP:         c.String("http"),
			RecordedOnly: c.Bool("recorded-only"),
			Output:       c.String("output"),
			Version:      project.Version,
			Stdin:        os.Stdin,
			Stdout:       os.Stdout,
			Stderr:       os.Stderr,
		},
	})
	return err
}

func checkServeUsage(c *cli.Context) error {
	for _, name := range []string{"output", "http", "run"} {
		if c.IsSet(name) && c.String(name) == "" {
			return fmt.Errorf("--%s is empty; see: mcpdrift serve --help", name)
		}
	}
	output := c.String("output")
	traces := c.Args().Tail()
	switch {
	case c.NArg() == 0:
		return errors.New("serve takes a pinned server and any traces, as in: mcpdrift serve NAME calls.jsonl")
	case c.Bool("live") && (len(traces) > 0 || c.IsSet("run") || c.IsSet("alias") || c.Bool("recorded-only")):
		return errors.New("--live has the server in the config's entry answer; " +
			"leave out traces, a command, --run, --alias and --recorded-only")
	case output == "-":
		return errors.New("stdout is taken; give -o a file")
	case slices.Contains(traces, "-") && !c.IsSet("http"):
		return errors.New("stdin carries the conversation; give the trace as a file")
	case isAmong(output, traces):
		return fmt.Errorf("%s is one of the traces; give -o another file, so that the two can be compared", output)
	}
	return nil
}

// isAmong reports whether a file is one of the traces, under any name.
func isAmong(file string, traces []string) bool {
	info, err := os.Stat(file)
	if err != nil {
		return false
	}
	for _, trace := range traces {
		if other, err := os.Stat(trace); err == nil && os.SameFile(info, other) {
			return true
		}
	}
	return false
}
