package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/rules"
)

const formatVersion = 1

// findingDepth is how deep a finding lies in a report or a log. An object that deep gets one line.
const findingDepth = 4

// never is how a report spells a FailOn of rules.Off.
const never = "never"

type jsonReport struct {
	FormatVersion int          `json:"formatVersion"`
	Command       string       `json:"command"`
	Version       string       `json:"version"`
	FailOn        string       `json:"failOn"`
	ExitCode      int          `json:"exitCode"`
	Servers       []jsonServer `json:"servers"`
}

type jsonServer struct {
	Name   string `json:"name"` // the server's, here so that it comes first
	Status string `json:"status"`
	Server
	DurationMs int64 `json:"durationMs"`

	// The commands' own parts, each the JSON of a Detail with that key.
	Smoke json.RawMessage `json:"smoke,omitempty"`
	Calls json.RawMessage `json:"calls,omitempty"`
	Live  json.RawMessage `json:"live,omitempty"`
	// ResultShapes is in the reports of both smoke and replay.
	ResultShapes json.RawMessage `json:"resultShapes,omitempty"`
	Compared     json.RawMessage `json:"compared,omitempty"`
}

func writeJSON(b *bytes.Buffer, r *Report) error {
	doc := jsonReport{
		FormatVersion: formatVersion,
		Command:       r.Command.Name,
		Version:       r.Version,
		FailOn:        r.FailOn.String(),
		ExitCode:      r.ExitCode(),
		Servers:       []jsonServer{},
	}
	if r.FailOn == rules.Off {
		doc.FailOn = never
	}
	for _, s := range r.Servers {
		server, err := newJSONServer(s, r.Status(s))
		if err != nil {
			return err
		}
		doc.Servers = append(doc.Servers, server)
	}
	return encode(b, doc, findingDepth)
}

func newJSONServer(s Server, status string) (jsonServer, error) {
	s.Findings = neverNil(s.Findings)
	server := jsonServer{Name: s.Name, Status: status, Server: s, DurationMs: s.Duration.Milliseconds()}
	parts := map[string]*json.RawMessage{
		"smoke":        &server.Smoke,
		"calls":        &server.Calls,
		"live":         &server.Live,
		"resultShapes": &server.ResultShapes,
		"compared":     &server.Compared,
	}
	for _, d := range s.Details {
		if d.JSON == nil {
			continue
		}
		part, known := parts[d.Key]
		if !known {
			return server, fmt.Errorf("the JSON report has no key %q", d.Key)
		}
		*part = d.JSON
	}
	return server, nil
}

// neverNil returns findings that encode as an array.
func neverNil(findings []rules.Finding) []rules.Finding {
	if findings == nil {
		return []rules.Finding{}
	}
	return findings
}

// encode writes v as JSON that is safe to print, indented down to maxDepth.
func encode(b *bytes.Buffer, v any, maxDepth int) error {
	var data strings.Builder
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return err
	}
	writeEscapedJSON(b, indentTo(maxDepth, data.String()))
	return nil
}

// Read parses a report in the json format. Details are left out.
func Read(data []byte) (*Report, error) {
	var doc jsonReport
	if err := json.Unmarshal(data, &doc); err != nil {
		return nil, fmt.Errorf("not a JSON report: %w", err)
	}
	if doc.FormatVersion != formatVersion {
		return nil, fmt.Errorf("the report has format version %d, not %d", doc.FormatVersion, formatVersion)
	}
	r := &Report{Command: CommandNamed(doc.Command), Version: doc.Version}
	if doc.FailOn != never {
		if err := r.FailOn.UnmarshalText([]byte(doc.FailOn)); err != nil {
			return nil, fmt.Errorf("the report's failOn: %w", err)
		}
	}
	for _, s := range doc.Servers {
		server := s.Server
		server.Name = s.Name
		server.Blocked = s.Status == Failed && !slices.ContainsFunc(s.Findings, r.Fails)
		server.Duration = time.Duration(s.DurationMs) * time.Millisecond
		r.Servers = append(r.Servers, server)
	}
	return r, nil
}

// indentTo lays out compact JSON as json.Indent does, but leaves on one line each object that
// is nested more than maxDepth deep. So a finding is one line of a report, which grep can pick out.
func indentTo(maxDepth int, compact string) string {
	var out strings.Builder
	out.Grow(len(compact) + len(compact)/4)
	writeIndented(&out, gjson.Parse(compact), 0, maxDepth)
	out.WriteByte('\n')
	return out.String()
}

func writeIndented(out *strings.Builder, value gjson.Result, depth, maxDepth int) {
	raw := strings.TrimSpace(value.Raw)
	isEmpty := raw == "{}" || raw == "[]"
	if value.Type != gjson.JSON || isEmpty || value.IsObject() && depth >= maxDepth {
		out.WriteString(raw)
		return
	}
	indent := "\n" + strings.Repeat("  ", depth)
	separator := raw[:1] // the opening bracket, and then commas
	for key, part := range value.ForEach {
		out.WriteString(separator + indent + "  ")
		if value.IsObject() {
			out.WriteString(key.Raw + ": ")
		}
		writeIndented(out, part, depth+1, maxDepth)
		separator = ","
	}
	out.WriteString(indent + raw[len(raw)-1:])
}
