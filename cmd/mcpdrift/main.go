// Command mcpdrift guards the contract between MCP servers and the agents that call them.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/mcpdrift/mcpdrift/internal/base/memory"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// version is set by the release build.
var version string

var commands = []*cli.Command{
	pinCommand, checkCommand, acceptCommand, diffCommand, lintCommand, logCommand, rulesCommand, initCommand,
	refsCommand, smokeCommand, recordCommand, replayCommand, serveCommand,
	loginCommand, logoutCommand, completionCommand,
}

// comparing holds the commands whose memory goes to lists, and to judging them.
var comparing = []*cli.Command{
	pinCommand, checkCommand, acceptCommand, diffCommand, lintCommand, logCommand, refsCommand,
}

// An exitCode ends a command whose report has said all there is to say. Any
// other error is bad usage or input: it is printed, and the code is 2 unless it came from a server or the run was stopped.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprint("exit ", int(e)) }

func main() { os.Exit(run()) }

func run() int {
	ctx := context.Background()
	app := newApp()
	args, err := arrange(app, os.Args[1:])
	if err != nil {
		return conclude(err)
	}
	command := app.Command(args[0])
	if slices.Contains(comparing, command) {
		memory.FollowInput()
	} else if command == replayCommand {
		memory.FollowStream()
	}
	// Only a command that reaches servers, or is one, has anything to end before it goes.
	if reachesServers(command) || command == serveCommand || mayInstall(args) {
		var stop func()
		ctx, stop = signal.NotifyContext(ctx, stopSignals...)
		defer stop()
	} else {
		exitOnSignal()
	}
	return conclude(app.RunContext(ctx, append([]string{app.Name}, args...)))
}

// conclude returns the exit code for what a command returned, and prints it if it is a real error.
func conclude(err error) int {
	var code exitCode
	if err != nil && !errors.As(err, &code) {
		complain(err)
		if wasStopped(err) {
			return stoppedCode
		}
		if errors.As(err, new(*mcp.Error)) {
			return 3
		}
		return 2
	}
	return int(code)
}

// complain prints an error, which may quote a file or a server.
func complain(err error) {
	prefix := "mcpdrift: "
	for line := range strings.SplitSeq(secret.Mask(err.Error()), "\n") {
		fmt.Fprintln(os.Stderr, prefix+text.Line(line))
		prefix = "  | "
	}
}

func newApp() *cli.App {
	misuse := func(c *cli.Context, err error, _ bool) error {
		return fmt.Errorf("%w; see: %s --help", err, c.Command.HelpName)
	}
	for _, c := range commands {
		c.HideHelpCommand = true // else an argument "h" prints help and succeeds
		c.OnUsageError = misuse
	}
	cli.FlagStringer = flagLine
	return &cli.App{
		Name:    "mcpdrift",
		Usage:   "pin an MCP server's tools, and fail when a call that worked would stop working",
		Version: currentVersion(),
		Description: `For a command's flags and examples, run: mcpdrift COMMAND --help

Exit codes:
  0  no finding at or above --fail-on
  1  findings
  2  bad usage, config or input, or no contract yet
  3  a server could not be checked, or the run was stopped

Example:
  mcpdrift pin memory -- npx -y @modelcontextprotocol/server-memory
  mcpdrift check`,
		Commands:                  commands,
		HideHelpCommand:           true,
		DisableSliceFlagSeparator: true,
		OnUsageError:              misuse,
		ExitErrHandler:            func(*cli.Context, error) {}, // else the library exits by itself
	}
}

func currentVersion() string {
	if version != "" {
		return version
	}
	info, ok := debug.ReadBuildInfo()
	if ok && strings.HasPrefix(info.Main.Version, "v") {
		return strings.TrimPrefix(info.Main.Version, "v")
	}
	return "dev"
}
