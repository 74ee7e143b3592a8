package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/mcpdrift/mcpdrift/internal/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/text"
	"github.com/mcpdrift/mcpdrift/rules"
)

const formatVersion = 1

type jsonReport[S any] struct {
	FormatVersion int    `json:"formatVersion"`
	Command       string `json:"command"`
	Version       string `json:"version"`
	FailOn        string `json:"failOn"`
	ExitCode      int    `json:"exitCode"`
	Servers       []S    `json:"servers"`
}

type jsonServer struct {
	Name       string                     `json:"name"`
	Status     string                     `json:"status"`
	From       string                     `json:"from,omitempty"`
	To         string                     `json:"to,omitempty"`
	File       string                     `json:"file,omitempty"`
	Error      *Error                     `json:"error,omitempty"`
	Drifted    bool                       `json:"drifted"`
	Bump       string                     `json:"bump,omitempty"`
	Tools      int                        `json:"tools"`
	OldTokens  int                        `json:"oldTokens,omitempty"`
	NewTokens  int                        `json:"newTokens,omitempty"`
	DurationMs int64                      `json:"durationMs"`
	Findings   []rules.Finding            `json:"findings"`
	Patches    map[string]json.RawMessage `json:"patches,omitempty"`
	Notes      []string                   `json:"notes,omitempty"`
}

func writeJSON(b *bytes.Buffer, r *Report) error {
	doc := jsonReport[json.RawMessage]{formatVersion, r.Command, r.Version, r.FailOn.String(), r.ExitCode(), []json.RawMessage{}}
	if r.FailOn == rules.Off {
		doc.FailOn = "never"
	}
	for _, s := range r.Servers {
		object, err := marshal(jsonServer{
			s.Name, r.Status(s), s.From, s.To, s.File, s.Error, s.Drifted, s.Bump, s.Tools, s.OldTokens, s.NewTokens,
			s.Duration.Milliseconds(), append([]rules.Finding{}, s.Findings...), s.Patches, s.Notes,
		}, "")
		if err != nil {
			return err
		}
		for _, d := range s.Details {
			if d.Key != "" && d.JSON != nil {
				object = fmt.Appendf(object[:bytes.LastIndexByte(object, '}')], ",%s:%s}", jsonv.Compact(d.Key), d.JSON)
			}
		}
		doc.Servers = append(doc.Servers, object)
	}
	return encode(b, doc)
}

func marshal(v any, indent string) ([]byte, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(v)
	return b.Bytes(), err
}

// encode writes indented JSON that is safe to print: what would be invisible, or
// would steer a terminal or a CI runner, is written as an escape.
func encode(b *bytes.Buffer, v any) error {
	data, err := marshal(v, "  ")
	s := breakMarkers(string(data), `#\u0023`)
	hidden := map[rune]bool{}
	for _, r := range text.Hidden(s) {
		hidden[r] = true
	}
	for _, r := range s {
		if r < unicode.MaxASCII || !hidden[r] {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(b, `\u%04x`, unit)
		}
	}
	return err
}

// Read parses a report in the json format. Details are left out.
func Read(data []byte) (*Report, error) {
	var doc jsonReport[jsonServer]
	if err := json.Unmarshal(data, &doc); err != nil {
		return nil, fmt.Errorf("not a JSON report: %w", err)
	}
	if doc.FormatVersion != formatVersion {
		return nil, fmt.Errorf("the report has format version %d, not %d", doc.FormatVersion, formatVersion)
	}
	r := &Report{Command: doc.Command, Version: doc.Version}
	for _, s := range doc.Servers {
		r.Servers = append(r.Servers, Server{
			Name: s.Name, From: s.From, To: s.To, File: s.File, Error: s.Error, Findings: s.Findings, Drifted: s.Drifted,
			Bump: s.Bump, Tools: s.Tools, OldTokens: s.OldTokens, NewTokens: s.NewTokens, Patches: s.Patches, Notes: s.Notes,
			Duration: time.Duration(s.DurationMs) * time.Millisecond,
		})
	}
	return r, r.FailOn.UnmarshalText([]byte(strings.Replace(doc.FailOn, "never", "off", 1)))
}
