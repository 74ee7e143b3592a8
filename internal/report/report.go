// Package report renders the outcome of a run, with a file per format.
//
// Its input is already masked. Every string may come from a server, and each
// format keeps it plain text.
package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/base/cancellable"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A Report is the outcome of one command.
type Report struct {
	Command Command
	Version string // of mcpdrift
	// FailOn is the least severity that fails the run; rules.Off means never.
	FailOn  rules.Severity
	Servers []Server
	View    View
	// ConfigFile is the path at which the sarif format puts what is about no other file.
	ConfigFile string
	// ReadFile, if set, returns the content of a server's File, so that the github
	// and sarif formats can point at lines in it. Otherwise they point at the first.
	ReadFile func(path string) ([]byte, error)
}

// A View says how the formats for people are set out.
type View struct {
	Verbose bool // nothing is folded
	Width   int  // of the terminal, to which text is wrapped; 0 for none
}

// A Server is the outcome for one server, or one pair of files. The JSON report holds its tagged fields.
type Server struct {
	Name string `json:"name"`
	// From and To label the versions compared. From is empty if only one list was
	// judged; either is empty if unknown.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// File is the contract or list that findings point into, with slashes and
	// relative to the working directory; empty if there is none.
	File string `json:"file,omitempty"`
	// Error is set if the server could not be checked.
	Error *Error `json:"error,omitempty"`
	// Drifted reports that the list differs from the pin, whatever the policy makes of that.
	Drifted bool `json:"drifted"`
	// Bump is the version step that the changes need: major, minor, patch or empty.
	Bump string `json:"bump,omitempty"`
	// Silenced counts the findings that are left out because the policy turns their rule off or masks their text.
	Silenced int `json:"silenced,omitempty"`
	// Tools counts the tools in the newer list.
	Tools int `json:"tools"`
	// OldTokens and NewTokens estimate what each list costs a model; 0 if unknown.
	OldTokens int `json:"oldTokens,omitempty"`
	NewTokens int `json:"newTokens,omitempty"`
	// Fixed holds the edits that were made to the repository.
	Fixed []Fix `json:"fixed,omitempty"`
	// Notes are sentences for the reader: hints, and what pin wrote.
	Notes    []string        `json:"notes,omitempty"`
	Findings []rules.Finding `json:"findings"` // worst first, in a stable order
	// Added holds the definition of each new tool.
	Added map[string]json.RawMessage `json:"added,omitempty"`
	// Patches holds the RFC 6902 patch of each changed tool.
	Patches map[string]json.RawMessage `json:"patches,omitempty"`
	// Vendor reports that someone else releases the server, so its version step is not ours to take.
	Vendor bool `json:"vendor,omitempty"`
	// NotContacted reports that the server was skipped, or that the working tree's pin stood for its list.
	NotContacted bool `json:"notContacted,omitempty"`

	// Blocked reports that the findings stopped the command, as a secret stops a pin.
	// That fails the run, whatever FailOn is.
	Blocked bool `json:"-"`
	// Sides holds the lists that were compared, without their secrets. It is zero if none were.
	Sides    rules.Sides   `json:"-"`
	Duration time.Duration `json:"-"`
	Details  []Detail      `json:"-"`
}

// A Fix is an edit to one line of the repository.
type Fix struct {
	rules.Reference
	Summary string `json:"summary"`
}

func (f Fix) String() string { return f.Reference.String() + ": " + f.Summary }

// An Error says why a server could not be checked.
type Error struct {
	// Step is start, connect, auth, initialize or list, or else Setup.
	Step    string `json:"step"`
	Message string `json:"message"` // may span lines
}

// Failure returns an error as a report gives it. One that did not come from the
// server is a fault in our set-up. The masker may be nil.
func Failure(err error, masker *secret.Masker) *Error {
	if fault, ok := errors.AsType[*mcp.Error](err); ok {
		return &Error{Step: fault.Step, Message: masker.Mask(fault.Message)}
	}
	if errors.As(err, new(cancellable.StoppedError)) {
		return &Error{Step: Compare, Message: masker.Mask(err.Error())}
	}
	return &Error{Step: Setup, Message: masker.Mask(err.Error())}
}

// Setup is the step of an error on our side: a missing contract, an unset
// variable, or a list that may not be pinned.
const Setup = "setup"

// Compare is the step of a signal or a timeout that came after the list was read.
const Compare = "compare"

// A Detail is a command's own part of a server's report.
type Detail struct {
	// Key names JSON in the server's object of the JSON report. It must be one that jsonServer lists.
	Key      string
	JSON     json.RawMessage
	Headline string    // ends the server's headline, to say how much was examined
	Sections []Section // for text and Markdown
	Cases    []Case    // for JUnit
	Metrics  []Metric  // for Prometheus
}

// A Section is a titled list of plain lines. Leading spaces indent a line.
type Section struct {
	Title string
	Lines []string
}

// A Case is one step that passed, failed or was skipped.
type Case struct {
	Name     string
	Failed   bool
	Skipped  bool
	Reason   string
	Duration time.Duration
}

// A Metric is one sample of a gauge. The server's label is added to it.
type Metric struct {
	Name   string // without the mcpdrift_ prefix
	Help   string
	Labels map[string]string
	Value  float64
}

// A Command is the command that made a report: its name, and how its reports differ from others'.
type Command struct {
	Name string

	// compares says that the report is about changes, so its headline gives the version step that they need.
	compares bool
	// clean is the headline of a server without findings, if it has more to say than
	// "no findings". Its %s is the count of tools.
	clean string
	// drifted, if set, replaces clean for a list that changed all the same.
	drifted string
	// stopped is the headline of a server with an error, if not "could not be checked".
	stopped string
	// listsAll keeps repeats of a rule from being folded into a count.
	listsAll bool
	// weighsByCalls says that a change is an info if it affects no call, which its own entry then tells.
	weighsByCalls bool
	// advises ends a failed run that has no command to offer with the fix of its first cause.
	advises bool
	// waiverLead starts the sentence that offers waivers for what fails. Without it, none are offered.
	waiverLead string
}

const (
	noDrift    = "no drift in %s"
	quietDrift = "no findings in %s, though the contract would change"
	acceptThis = "To accept this, "
	ifHarmless = "If these do no harm, "
)

var commands = []Command{
	{Name: "check", compares: true, clean: noDrift, drifted: quietDrift, advises: true, waiverLead: ifHarmless},
	{Name: "diff", compares: true, clean: noDrift, drifted: quietDrift, advises: true},
	{Name: "pin", compares: true, clean: "%s", stopped: "not pinned"},
	{Name: "accept", compares: true, clean: "%s", stopped: "not accepted", listsAll: true},
	{Name: "lint", clean: "no defects in %s", listsAll: true, advises: true},
	{Name: "refs", clean: "nothing stale for its %s", listsAll: true},
	{Name: "smoke", waiverLead: acceptThis},
	{Name: "replay", weighsByCalls: true, waiverLead: acceptThis},
}

// CommandNamed returns the command of that name. One that is not listed gets the plainest wording.
func CommandNamed(name string) Command {
	for _, c := range commands {
		if c.Name == name {
			return c
		}
	}
	return Command{Name: name}
}

// The statuses of a server, in the order of their exit codes.
const (
	Passed      = "passed"
	Failed      = "failed"      // a finding fails the run
	NotSetUp    = "error"       // the fault is on our side
	Unreachable = "unreachable" // the server could not be checked
)

var statusesWorstFirst = []string{Failed, Unreachable, NotSetUp, Passed}

// Fails reports whether f fails the run.
func (r *Report) Fails(f rules.Finding) bool {
	return r.FailOn != rules.Off && f.Severity >= r.FailOn && f.Waived == nil
}

// Status returns how the run went for s.
func (r *Report) Status(s Server) string {
	switch {
	case s.Blocked || slices.ContainsFunc(s.Findings, r.Fails):
		return Failed
	case s.Error == nil:
		return Passed
	case s.Error.Step == Setup:
		return NotSetUp
	}
	return Unreachable
}

// ExitCode returns 1 for findings, else 2 for an error on our side, else 3 for
// a server that could not be checked, else 0.
func (r *Report) ExitCode() int {
	code := 0
	for _, s := range r.Servers {
		switch r.Status(s) {
		case Failed:
			return 1
		case NotSetUp:
			code = 2
		case Unreachable:
			code = cmp.Or(code, 3)
		}
	}
	return code
}

// worstFirst returns the servers sorted by status. Among equals, those that lead come first.
func (r *Report) worstFirst() []Server {
	rank := func(s Server) int { return slices.Index(statusesWorstFirst, r.Status(s)) }
	servers := leadingFirst(r.Servers)
	return slices.SortedStableFunc(slices.Values(servers), func(a, b Server) int { return rank(a) - rank(b) })
}

// Formats returns the formats that Write accepts.
func Formats() []string {
	return []string{"text", "json", "markdown", "html", "github", "sarif", "junit", "prometheus"}
}

// Write renders r. Only text has colour.
func Write(w io.Writer, format string, r *Report, color bool) error {
	var b bytes.Buffer
	var err error
	switch format {
	case "text":
		terminal{out: &b, color: color, view: r.View}.report(r)
	case "json":
		err = writeJSON(&b, r)
	case "markdown":
		b.WriteString(markdown(r))
	case "html":
		err = writeHTML(&b, runPage(r).Write)
	case "github":
		writeAnnotations(&b, r)
	case "sarif":
		err = writeSARIF(&b, r)
	case "junit":
		err = writeJUnit(&b, r)
	case "prometheus":
		writeMetrics(&b, r)
	default:
		err = fmt.Errorf("unknown format %q; use %s", format, strings.Join(Formats(), ", "))
	}
	if err == nil {
		_, err = b.WriteTo(w)
	}
	return err
}
