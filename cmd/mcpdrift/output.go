package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/mcpdrift/mcpdrift/internal/base/atomicfile"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

func formatFlag(formats []string) cli.Flag {
	return &cli.StringFlag{
		Name: "format", Aliases: []string{"f"}, Value: "text",
		Usage: "print `FORMAT`: " + strings.Join(formats, ", "),
	}
}

func verboseFlag() cli.Flag {
	return switchFlag("verbose", "show every finding whole, with nothing counted or cut short")
}

func reportFlags() []cli.Flag {
	return []cli.Flag{
		formatFlag(report.Formats()),
		verboseFlag(),
		&cli.StringSliceFlag{Name: "report", KeepSpace: true, Usage: "also write a report as `FORMAT=PATH`"},
	}
}

func gateFlags() []cli.Flag {
	return append(reportFlags(), &cli.StringFlag{
		Name: "fail-on", Value: "breaking",
		Usage: "exit 1 from `SEVERITY` up: breaking, warning, info or never",
	})
}

// An output says where a report goes. It is made before any work, so that a typo costs no run.
type output struct {
	report.Report
	format string // of standard output
	files  []reportFile
}

// A reportFile is one --report.
type reportFile struct{ format, path string }

func checkFormat(format string, formats []string) error {
	if !slices.Contains(formats, format) {
		return fmt.Errorf("unknown format %q; use one of %s", format, strings.Join(formats, ", "))
	}
	return nil
}

func newOutput(c *cli.Context) (*output, error) {
	o := &output{format: c.String("format")}
	o.Command = report.CommandNamed(c.Command.Name)
	o.ReadFile = readAgain
	o.Version = c.App.Version
	o.View.Verbose = c.Bool("verbose")
	var err error
	if flagOf(c.Command, "fail-on") != nil {
		o.FailOn, err = parseFailOn(c.String("fail-on"))
		if err != nil {
			return nil, err
		}
	}
	for _, request := range c.StringSlice("report") {
		file, err := parseReportFile(request)
		if err != nil {
			return nil, err
		}
		o.files = append(o.files, file)
	}
	return o, checkFormat(o.format, report.Formats())
}

func parseFailOn(level string) (rules.Severity, error) {
	if level == "never" {
		return rules.Off, nil
	}
	var severity rules.Severity
	err := severity.UnmarshalText([]byte(level))
	if err != nil || severity == rules.Off {
		return rules.Off, fmt.Errorf("--fail-on: %q is not one of breaking, warning, info and never", level)
	}
	return severity, nil
}

func parseReportFile(request string) (reportFile, error) {
	format, path, _ := strings.Cut(request, "=")
	if path == "" || os.IsPathSeparator(path[len(path)-1]) {
		return reportFile{}, fmt.Errorf("--report %q needs the form FORMAT=PATH, as in json=report.json", request)
	}
	return reportFile{format: format, path: path}, checkFormat(format, report.Formats())
}

// paths returns the files that finish writes.
func (o *output) paths() []string {
	var paths []string
	for _, file := range o.files {
		paths = append(paths, file.path)
	}
	return paths
}

// reporting returns the action of a command that ends in a report.
func reporting(command func(*cli.Context, *server.Project, *output) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		out, err := newOutput(c)
		if err != nil {
			return err
		}
		p, err := newProject(c)
		if err != nil {
			return err
		}
		out.ConfigFile = server.Relative(p.ConfigPath)
		return command(c, p, out)
	}
}

// finish writes the reports, and returns the exit code. A report that cannot be
// written stops no other, and is exit 2 unless findings have made it 1.
func (o *output) finish(servers ...report.Server) error {
	o.Servers = servers
	code := o.ExitCode()
	written := func(err error) {
		if err == nil {
			return
		}
		complain(fmt.Errorf("cannot write a report: %w", err))
		if code != 1 {
			code = 2
		}
	}
	for _, file := range o.files {
		written(o.writeFile(file))
	}
	// This comes last, since a closed pipe ends the program.
	onScreen := o.Report
	onScreen.View.Width = screenWidth()
	written(report.Write(os.Stdout, o.format, &onScreen, colorful()))
	return exitCode(code)
}

func (o *output) writeFile(file reportFile) error {
	var content bytes.Buffer
	if err := report.Write(&content, file.format, &o.Report, false); err != nil {
		return err
	}
	if stream := streamAt(file.path); stream != nil {
		_, err := content.WriteTo(stream)
		return err
	}
	if isDescriptor(file.path) {
		return appendTo(file.path, content.Bytes())
	}
	if err := os.MkdirAll(filepath.Dir(file.path), 0o755); err != nil {
		return err
	}
	return atomicfile.Write(file.path, content.Bytes())
}

// streamAt returns standard output or error if path leads to it, and otherwise nil. To
// replace the file behind a stream would lose both what it holds and what is printed later.
func streamAt(path string) *os.File {
	named, err := os.Stat(path)
	if err != nil {
		return nil
	}
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if open, err := stream.Stat(); err == nil && os.SameFile(named, open) {
			return stream
		}
	}
	return nil
}

// isDescriptor reports whether path names a file that the shell has opened for us, as /dev/fd/3 does.
func isDescriptor(path string) bool {
	return strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/")
}

func appendTo(path string, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}

// readAgain reads a list for a second time, for its line numbers. A pipe would give nothing, or block.
func readAgain(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return os.ReadFile(path)
}

func terminal(f *os.File) bool { return os.Getenv("TERM") != "dumb" && term.IsTerminal(int(f.Fd())) }

// screenWidth returns the columns that standard output is wrapped to: COLUMNS, or else the terminal's.
// It is 0 for a pipe or a file, where a line that stays whole can be searched.
func screenWidth() int {
	if columns, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil {
		return max(columns, 0)
	}
	columns, _, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil {
		return 0
	}
	return columns
}

func colorful() bool { return os.Getenv("NO_COLOR") == "" && terminal(os.Stdout) }
