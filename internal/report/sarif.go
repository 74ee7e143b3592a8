package report

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/rules"
)

type object = map[string]any

// sarifText makes a message. In SARIF, brackets make links and braces placeholders.
func sarifText(lines ...string) object {
	escape := strings.NewReplacer("[", `\[`, "]", `\]`, "{", "{{", "}", "}}", `\`, `\\`)
	return object{"text": escape.Replace(strings.Join(lines, "\n"))}
}

func fileURI(path string) string {
	u := url.URL{Path: path}
	if filepath.IsAbs(path) {
		u = url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(path, "/")}
	}
	return u.String()
}

// writeSARIF writes SARIF 2.1.0, with a result per finding, or per reference of one. Those that lead come first.
func writeSARIF(b *bytes.Buffer, r *Report) error {
	catalogue := []object{}
	results := []object{}
	var others []object
	failures := []object{}
	indexes := map[string]int{}
	for _, s := range r.Servers {
		if s.Error != nil {
			lines := append([]string{title(s) + ": " + r.errorHeadline(s.Error)}, splitLines(s.Error.Message)...)
			failures = append(failures, object{"level": "error", "message": sarifText(lines...)})
		}
		if len(s.Findings) == 0 {
			continue
		}
		file := r.indexFile(s.File)
		for _, f := range s.Findings {
			if _, ok := indexes[f.Rule]; !ok {
				indexes[f.Rule] = len(catalogue)
				catalogue = append(catalogue, sarifRule(f.Rule))
			}
			for _, result := range sarifResults(s, f, file) {
				result["ruleIndex"] = indexes[f.Rule]
				result["level"] = r.level(f, "note")
				if leads(f) {
					results = append(results, result)
				} else {
					others = append(others, result)
				}
			}
		}
	}
	results = append(results, others...)
	driver := object{"name": "mcpdrift", "version": cmp.Or(r.Version, "unknown"), "rules": catalogue}
	notifications := slices.Clone(failures)
	if sentence := r.notContacted(); sentence != "" {
		notifications = append(notifications, object{"level": "note", "message": sarifText(sentence)})
	}
	invocation := object{
		"executionSuccessful":        len(failures) == 0,
		"exitCode":                   r.ExitCode(),
		"toolExecutionNotifications": notifications,
	}
	run := object{"tool": object{"driver": driver}, "results": results, "invocations": []object{invocation}}
	return encode(b, object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"version": "2.1.0",
		"runs":    []object{run},
	}, math.MaxInt)
}

func sarifRule(id string) object {
	rule, ok := rules.Lookup(id)
	if !ok {
		return object{"id": id}
	}
	return object{
		"id":                   id,
		"shortDescription":     sarifText(rule.Summary),
		"fullDescription":      sarifText(rule.Summary, rule.Example),
		"help":                 sarifText(rule.Fix),
		"defaultConfiguration": object{"level": new(Report).level(rules.Finding{Severity: rule.Severity}, "note")},
	}
}

// sarifResults gives each reference a result of its own, since viewers show only a result's first location.
func sarifResults(s Server, f rules.Finding, file *fileIndex) []object {
	fingerprint := s.Name + "/" + f.ID
	if len(f.References) == 0 {
		return []object{sarifResult(s, f, rules.Reference{File: s.File, Line: file.line(f)}, fingerprint)}
	}
	var results []object
	inFile := map[string]int{} // a count outlasts edits that move the line
	for _, at := range f.References {
		inFile[at.File]++
		results = append(results, sarifResult(s, f, at, fmt.Sprintf("%s/%s/%d", fingerprint, at.File, inFile[at.File])))
	}
	return results
}

func sarifResult(s Server, f rules.Finding, at rules.Reference, fingerprint string) object {
	logical := object{"name": subject(f), "fullyQualifiedName": s.Name + "/" + f.Tool + f.Path}
	location := object{"logicalLocations": []object{logical}}
	if at.File != "" {
		location["physicalLocation"] = object{
			"artifactLocation": object{"uri": fileURI(at.File)},
			"region":           object{"startLine": at.Line},
		}
	}
	result := object{
		"ruleId":              f.Rule,
		"message":             sarifText(plainAtLine(f)...),
		"locations":           []object{location},
		"partialFingerprints": object{"mcpdrift/v1": fingerprint},
		"properties":          object{"server": s.Name, "severity": f.Severity},
	}
	if f.Waived != nil {
		result["suppressions"] = []object{{"kind": "external", "status": "accepted", "justification": f.Waived.Reason}}
	}
	return result
}
