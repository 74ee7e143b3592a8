package report

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/rules"
)

// level returns how loudly to show f: "error", "warning" or the given word.
func (r *Report) level(f rules.Finding, quiet string) string {
	switch {
	case r.Fails(f) || urgency(f) == rules.Breaking:
		return "error"
	case urgency(f) == rules.Warning:
		return "warning"
	}
	return quiet
}

// An annotation is a GitHub Actions workflow command that shows a message.
type annotation struct {
	level  string
	weight int
	file   string
	line   int // 0 for none
	title  string
	body   []string
}

var (
	annotationBody     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	annotationProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// keptAnnotations is how many annotations of each level the runner keeps for a step. The rest are only in its log.
const keptAnnotations = 10

// writeAnnotations writes an annotation for each error and cause, by level and then by weight.
// Where the runner would drop some, the last one that it keeps counts them.
func writeAnnotations(b *bytes.Buffer, r *Report) {
	var all []annotation
	for _, s := range r.Servers {
		for _, a := range r.serverAnnotations(s) {
			a.title = clip(s.Name, maxName) + ": " + a.title
			all = append(all, a)
		}
	}
	if sentence := r.notContacted(); sentence != "" {
		all = append(all, annotation{level: "notice", weight: math.MaxInt, title: "not contacted", body: []string{sentence}})
	}
	slices.SortStableFunc(all, func(a, b annotation) int { return cmp.Compare(b.weight, a.weight) })
	for _, level := range []string{"error", "warning", "notice"} {
		ofLevel := slices.DeleteFunc(slices.Clone(all), func(a annotation) bool { return a.level != level })
		if len(ofLevel) > keptAnnotations {
			const shown = keptAnnotations - 1
			rest := text.Count(len(ofLevel)-shown, "more "+level) + " can be seen only in the log and the report."
			ofLevel = slices.Insert(ofLevel, shown, annotation{level: level, title: "mcpdrift", body: []string{rest}})
		}
		for _, a := range ofLevel {
			a.write(b)
		}
	}
}

// notContacted returns a sentence on the servers whose live lists were not read, or "" if there are none.
func (r *Report) notContacted() string {
	const mostNamed = 20
	var names []string
	for _, s := range r.Servers {
		if s.NotContacted && s.Error == nil {
			names = append(names, text.Line(clip(s.Name, maxName)))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "Not contacted: " + text.List(names, mostNamed) + ". Drift in a live list would not show in this run."
}

func (r *Report) serverAnnotations(s Server) []annotation {
	var all []annotation
	if s.Error != nil {
		failure := annotation{level: "error", weight: int(rules.Breaking), title: r.errorHeadline(s.Error)}
		failure.body = splitLines(s.Error.Message)
		all = append(all, failure)
	}
	if len(s.Findings) == 0 {
		return all
	}
	file := r.indexFile(s.File)
	shown, rest := r.foldRepeats(groupWordings(s.Findings))
	for _, c := range shown {
		for _, a := range r.annotations(c, s.File, file) {
			a.weight = weight(c.Finding)
			all = append(all, a)
		}
	}
	if len(rest) > 0 {
		body := []string{"Not shown: " + countByRule(rest) + "; " + seeJSON + "."}
		all = append(all, annotation{level: "notice", title: "more findings", body: body})
	}
	return all
}

// annotations returns one for each reference of a cause and, for its findings that have none, one in the server's file.
func (r *Report) annotations(c cause, path string, file *fileIndex) []annotation {
	level := r.level(c.Finding, "notice")
	var all []annotation
	for _, f := range c.all {
		for _, at := range f.References {
			all = append(all, annotation{level: level, file: at.File, line: at.Line, title: c.Rule, body: plainAtLine(f)})
		}
	}
	if slices.ContainsFunc(c.all, func(f rules.Finding) bool { return len(f.References) == 0 }) {
		all = append(all, annotation{level: level, file: path, line: file.line(c.Finding), title: c.Rule, body: c.plain()})
	}
	return all
}

func (a annotation) write(b *bytes.Buffer) {
	properties := "title=" + annotationProperty.Replace(defuse(a.title))
	if a.file != "" && a.line > 0 {
		file := annotationProperty.Replace(defuse(text.Line(a.file)))
		properties = fmt.Sprintf("file=%s,line=%d,%s", file, a.line, properties)
	}
	var body []string
	for _, line := range a.body {
		body = append(body, defuse(line))
	}
	fmt.Fprintf(b, "::%s %s::%s\n", a.level, properties, annotationBody.Replace(strings.Join(body, "\n")))
}
