package report

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A Log is a server's past.
type Log struct {
	Name  string
	Steps []Step   // newest first
	Gaps  []string // sentences on what could not be read
	View  View
}

// A Step compares one pin with the one before it. The first pin has no From.
type Step struct {
	Server
	Old, New *contract.Snapshot // the pins; unlike the rest, they are not masked
	// Commit brought the pin, at Date. Both are zero if it is not committed.
	Commit   string
	Date     time.Time
	Tags     []string // of the server's releases that have this pin
	Release  Release  // the one of those that the step is known by; zero if there is none
	Accepted []rules.Acceptance
	News     rules.News
	// PassedOver are the published versions within the step that could not be read.
	PassedOver []string
	// MaySkip reports that further versions may have been published within the step.
	MaySkip bool
}

// label names a step by its tag if it has one, since a pin is often made before the version is raised.
func (s Step) label() string { return clip(cmp.Or(s.Release.Tag, s.To), maxName) }

// A Release is a tag, with the date when it was made.
type Release struct {
	Tag  string
	Date time.Time
}

// LogFormats returns the formats that WriteLog accepts.
func LogFormats() []string { return []string{"text", "markdown", "html", "json"} }

// WriteLog writes a log. As Markdown it is release notes, which are for
// publishing and so leave the log's Gaps for the caller to tell.
func WriteLog(w io.Writer, format string, log Log, color bool) error {
	var b bytes.Buffer
	var err error
	switch format {
	case "text":
		terminal{out: &b, color: color, view: log.View}.log(log)
	case "markdown":
		b.WriteString(releaseNotes(log))
	case "html":
		err = writeHTML(&b, historyPage(log).Write)
	case "json":
		err = encode(&b, newJSONLog(log), findingDepth)
	default:
		err = fmt.Errorf("unknown format %q for a log; use %s", format, strings.Join(LogFormats(), ", "))
	}
	if err == nil {
		_, err = b.WriteTo(w)
	}
	return err
}

func (t terminal) log(log Log) {
	r := &Report{View: log.View}
	for _, step := range log.Steps {
		all := groupCauses(step.Findings)
		t.gap()
		t.serverHeading(clip(log.Name, maxName)+" "+clip(step.To, maxName), releaseHeadline(step.Server, all), "")
		if step.Commit != "" {
			t.flow("  ", "  ", span{text: provenance(step), tone: faint})
		}
		for _, acceptance := range step.Accepted {
			t.flow("  ", "  ", span{text: "Accepted: " + clip(acceptance.Reason, maxLine)})
		}
		r.walkBody(t, step.Server, all)
	}
	for _, gap := range log.Gaps {
		t.paragraph("", clip(gap, maxLine))
	}
}

// provenance says when a step was committed, and which releases have it.
func provenance(step Step) string {
	line := fmt.Sprintf("%s, commit %.10s", day(step.Date), step.Commit)
	if len(step.Tags) > 0 {
		line += ", tagged " + clip(text.List(step.Tags, 5), maxLine)
	}
	return line
}

// day returns a date without its time, or "" for the zero one.
func day(date time.Time) string {
	if date.IsZero() {
		return ""
	}
	return date.Format(time.DateOnly)
}

type jsonLog struct {
	FormatVersion int           `json:"formatVersion"`
	Name          string        `json:"name"`
	Releases      []jsonRelease `json:"releases"`
	Gaps          []string      `json:"gaps,omitempty"`
}

type jsonRelease struct {
	From       string           `json:"from,omitempty"`
	To         string           `json:"to"`
	Commit     string           `json:"commit,omitempty"`
	Date       time.Time        `json:"date,omitzero"`
	Tags       []string         `json:"tags,omitempty"`
	PassedOver []string         `json:"passedOver,omitempty"`
	Bump       string           `json:"bump,omitempty"`
	Tools      int              `json:"tools"`
	Silenced   int              `json:"silenced,omitempty"`
	Accepted   []jsonAcceptance `json:"accepted,omitempty"`
	Findings   []rules.Finding  `json:"findings"`
}

type jsonAcceptance struct {
	File   string `json:"file"`
	Reason string `json:"reason"`
}

func newJSONLog(log Log) jsonLog {
	doc := jsonLog{FormatVersion: formatVersion, Name: log.Name, Releases: []jsonRelease{}, Gaps: log.Gaps}
	for _, step := range log.Steps {
		release := jsonRelease{
			From:       step.From,
			To:         step.To,
			Commit:     step.Commit,
			Date:       step.Date,
			Tags:       step.Tags,
			PassedOver: step.PassedOver,
			Bump:       step.Bump,
			Tools:      step.Tools,
			Silenced:   step.Silenced,
			Findings:   neverNil(step.Findings),
		}
		for _, acceptance := range step.Accepted {
			release.Accepted = append(release.Accepted, jsonAcceptance{File: acceptance.Name, Reason: acceptance.Reason})
		}
		doc.Releases = append(doc.Releases, release)
	}
	return doc
}
