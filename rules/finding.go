// Package rules says what each change or defect in a contract means.
//
// [Find] and [Defects] make findings, and [Decide] weighs them under a [Policy].
// [Check] and [Lint] do both at once.
package rules

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// Severity orders findings. Its text form is the name in lower case.
type Severity int

// The severities, least first. Off drops a rule's findings.
const (
	Off Severity = iota
	Info
	Warning
	Breaking
)

var severityNames = []string{"off", "info", "warning", "breaking"}

func (s Severity) valid() bool { return Off <= s && s <= Breaking }

func (s Severity) String() string { return severityNames[min(max(s, Off), Breaking)] }

// MarshalText implements encoding.TextMarshaler.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Severity) UnmarshalText(name []byte) error {
	i := slices.Index(severityNames, string(name))
	if i < 0 {
		return fmt.Errorf("unknown severity %q; use breaking, warning, info or off", name)
	}
	*s = Severity(i)
	return nil
}

// A Finding is one cause at one place. Its text comes partly from the server:
// secrets are masked, but it must still be escaped for wherever it is shown.
type Finding struct {
	// ID is a fingerprint of the rule, place and values; rewording keeps it.
	ID       string   `json:"id"`
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	// Tool names the tool. For other items it is empty, and Path starts with
	// /prompts/NAME, /resourceTemplates/NAME or /resources/NAME.
	Tool string `json:"tool"`
	// Path is a JSON pointer into the tool, as if every $ref and union were inlined.
	Path string `json:"path"`
	// Message does not name the tool, so one cause reads the same in all tools.
	Message string `json:"message"`
	// Detail is an optional second line, such as a word diff.
	Detail  string        `json:"detail,omitempty"`
	Witness *diff.Witness `json:"witness,omitempty"`
	// Kind is that of the change, and empty for a defect.
	Kind diff.Kind `json:"change,omitempty"`
	// Edits is the word diff of a text that changed, which Detail gives with marks.
	Edits text.Phrases `json:"edits,omitempty"`
	// Quoted marks a Detail that a report must show whole: it is a vendor's text, which a model will read.
	Quoted bool `json:"quoted,omitempty"`
	// Successor is the likely new name, after a rename.
	Successor string `json:"successor,omitempty"`
	// Merge is the operation that a removed tool most likely became, if it became one.
	Merge *diff.Merge `json:"merge,omitempty"`
	// Caveat says where the change holds, if not always: under a condition, in one branch of a union, or in some modes.
	Caveat string `json:"caveat,omitempty"`
	// Modes names those that have the finding, if the server has several.
	Modes []string `json:"modes,omitempty"`
	// References are the lines of the repository that the finding bears on.
	References References `json:"references,omitempty"`
	// Change is the fact that the finding explains. It is nil for a defect.
	Change *diff.Change `json:"-"`
	// Doubtful marks a finding that rests on a guess, or is a mild case of its rule.
	Doubtful bool `json:"-"`

	// Only [Decide] sets the rest.

	// SettledBy names what had the last word on the finding.
	SettledBy Ground `json:"settledBy,omitempty"`
	// Waived is set if the finding is excused, on any ground, and then fails nothing. It holds the reason.
	Waived *Waiver `json:"waived,omitempty"`
	// Accepted names the acceptance that excuses a break.
	Accepted string `json:"accepted,omitempty"`

	breaks     bool // it is breaking for the server's users, whatever we use
	unexamined bool // it says that nothing was looked at, so that no policy may lower it
}

// Replacement names what to use in place of what the finding takes away: a new name, or an operation. It may be "".
func (f Finding) Replacement() string {
	if f.Merge != nil {
		return f.Merge.String()
	}
	return f.Successor
}

// Fails reports whether a decided finding is breaking, and not excused.
func (f Finding) Fails() bool { return f.Severity == Breaking && f.Waived == nil }

// Finding returns a finding of r at its default severity. The values tell it
// from others of the same rule and place; they must not change between runs.
func (r Rule) Finding(tool, path, message string, values ...string) Finding {
	return Finding{
		ID:       fingerprint(append([]string{r.ID, tool, path}, values...)),
		Rule:     r.ID,
		Severity: r.Severity,
		Tool:     tool,
		Path:     path,
		Message:  message,
	}
}

// findingIn is Finding for a place in an item of any list, or in the snapshot's head.
func (r Rule) findingIn(list, name, path, message string, values ...string) Finding {
	if list == contract.ToolsKey || list == headList {
		return r.Finding(name, path, message, values...)
	}
	return r.Finding("", jsonv.Pointer(list, name)+path, message, values...)
}

// fingerprint hashes the parts, each after its length so that no two lists run
// together. Users hold waivers by the result, so the method is fixed for good.
func fingerprint(parts []string) string {
	data := make([]byte, 0, 256)
	for _, part := range parts {
		data = strconv.AppendInt(data, int64(len(part)), 10)
		data = append(data, ':')
		data = append(data, part...)
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:6])
}
