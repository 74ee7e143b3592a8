package main

import (
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/mcpdrift/mcpdrift/internal/replay/record"
)

var recordCommand = &cli.Command{
	Name:      "record",
	Usage:     "pass a client's messages on to a server, and write its tool calls down",
	ArgsUsage: "NAME -o FILE [-- COMMAND ARG...]",
	Description: `Have a client start this in place of the server. Messages pass unchanged, and each
call is added to FILE as an OpenTelemetry span, with secrets masked. The server is
the command after --, or --url, or NAME's entry in the config.

Example:
  mcpdrift record notes -o calls.jsonl -- npx -y notes-server
  mcpdrift record vendor -o calls.jsonl --url https://mcp.example.com/mcp`,
	Flags: slices.Concat([]cli.Flag{
		&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "add the calls to `FILE`"},
	}, addressFlags(), projectFlags()[:1]),
	Action: recordCalls,
}

func recordCalls(c *cli.Context) error {
	path := c.String("output")
	switch {
	case c.NArg() != 1 || path == "":
		return errors.New("record takes one server and a file, as in: mcpdrift record NAME -o calls.jsonl")
	case path == "-":
		return errors.New("stdout carries the conversation; give -o a file")
	}
	project, entry, err := onlyServer(c)
	if err != nil {
		return err
	}
	// A client that goes away must not kill us before the server is stopped.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	err = record.Run(c.Context, record.Options{
		Server: entry,
		// The client chose this environment for the command that it put after --.
		InheritEnv: serverCommand(c) != nil,
		Path:       path,
		Version:    project.Version,
		Stdin:      os.Stdin,
		Stdout:     os.Stdout,
		Stderr:     os.Stderr,
	})
	return err
}
