package report

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"net/url"
	"path/filepath"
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

// notChecked stands as the rule of a server that could not be checked.
var notChecked = rules.Rule{
	ID:       "server-not-checked",
	Severity: rules.Breaking,
	Summary:  "A server could not be reached, or is not set up, so nothing is known of its tools.",
	Example:  "The server's command exits before it answers.",
	Fix:      "Follow the step that the message gives, and run the check again.",
}

// writeSARIF writes SARIF 2.1.0, with a result per finding, or per reference of one. Those that lead come first.
//
// GitHub refuses a whole file for one result without a file, or for a run that did not succeed.
// So every result has a file, and a server that could not be checked is a result too.
func writeSARIF(b *bytes.Buffer, r *Report) error {
	catalogue := []object{}
	indexes := map[string]int{}
	indexOf := func(id string) int {
		if _, ok := indexes[id]; !ok {
			indexes[id] = len(catalogue)
			catalogue = append(catalogue, sarifRule(id))
		}
		return indexes[id]
	}
	inConfig := rules.Reference{File: cmp.Or(r.ConfigFile, "mcpdrift.yaml"), Line: 1}
	leading := []object{}
	var others []object
	for _, s := range r.Servers {
		if s.Error != nil {
			result := sarifResult(s, notChecked.Finding("", "", ""), inConfig, s.Name+"/"+notChecked.ID)
			headline := title(s) + ": " + r.errorHeadline(s.Error)
			result["message"] = sarifText(append([]string{headline}, splitLines(s.Error.Message)...)...)
			result["ruleIndex"] = indexOf(notChecked.ID)
			result["level"] = "error"
			others = append(others, result)
		}
		if len(s.Findings) == 0 {
			continue
		}
		file := r.indexFile(s.File)
		s.File = cmp.Or(s.File, inConfig.File)
		for _, f := range s.Findings {
			for _, result := range sarifResults(s, f, file) {
				result["ruleIndex"] = indexOf(f.Rule)
				result["level"] = r.level(f, "note")
				if leads(f) {
					leading = append(leading, result)
				} else {
					others = append(others, result)
				}
			}
		}
	}
	notifications := []object{}
	if sentence := r.notContacted(); sentence != "" {
		notifications = append(notifications, object{"level": "note", "message": sarifText(sentence)})
	}
	invocation := object{"executionSuccessful": true, "exitCode": r.ExitCode(), "toolExecutionNotifications": notifications}
	driver := object{"name": "mcpdrift", "version": cmp.Or(r.Version, "unknown"), "rules": catalogue}
	run := object{"tool": object{"driver": driver}, "results": append(leading, others...), "invocations": []object{invocation}}
	return encode(b, object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"version": "2.1.0",
		"runs":    []object{run},
	}, math.MaxInt)
}

func sarifRule(id string) object {
	rule, ok := rules.Lookup(id)
	if id == notChecked.ID {
		rule = notChecked
	} else if !ok {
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
	physical := object{"artifactLocation": object{"uri": fileURI(at.File)}, "region": object{"startLine": at.Line}}
	location := object{"logicalLocations": []object{logical}, "physicalLocation": physical}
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
