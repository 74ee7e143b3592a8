// Package report renders the outcome of a run, with a file per format.
//
// Its input is already masked. Every string may come from a server, and each
// format keeps it plain text.
package report

import (
	"encoding/json"
	"slices"
	"time"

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

// Add adds findings as a policy judges them, keeping the worst first. Those that
// it turns off are counted in Silenced, so that no headline calls the server clean.
func (s *Server) Add(policy rules.Policy, findings ...rules.Finding) {
	kept, silenced := policy.Partition(slices.Concat(s.Findings, findings))
	s.Findings = kept
	s.Silenced += len(silenced)
}

// An Error says why a server could not be checked.
type Error struct {
	// Step is start, connect, auth, initialize or list, or else Setup.
	Step    string `json:"step"`
	Message string `json:"message"` // may span lines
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
