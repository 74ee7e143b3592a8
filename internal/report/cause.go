package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A cause is the findings that read alike, or that share a gist, in one tool or many. It embeds the first.
type cause struct {
	rules.Finding
	all      []rules.Finding
	subjects []string   // what they are about, each once
	parts    []cause    // one for each wording, if it has several
	gist     rules.Gist // of the first finding; zero if it has none
}

func newCause(findings []rules.Finding) cause {
	c := cause{Finding: findings[0], all: findings}
	c.gist, _ = c.Gist()
	for _, about := range GroupBy(findings, fullSubject) {
		c.subjects = append(c.subjects, clip(about.Key, maxName))
	}
	return c
}

func (c cause) hasGist() bool { return c.gist != rules.Gist{} }

// groupCauses groups findings into the entries that people read and headlines count, the heaviest first.
func groupCauses(findings []rules.Finding) []cause {
	var all []cause
	for _, alike := range GroupBy(groupWordings(findings), kindOf) {
		if len(alike.Items) < fewestToGather(alike.Items[0]) {
			all = append(all, alike.Items...)
			continue
		}
		gathered := newCause(findingsOf(alike.Items))
		gathered.parts = alike.Items
		all = append(all, gathered)
	}
	return heaviestFirst(all)
}

// A kind is what the wordings that one cause gathers have in common.
type kind struct {
	rule, gist, detail, waiver string
	tool                       string // set for edits to prose that lead, which are counted by tool
	lines                      string // set for widened permissions, which are counted by the rule that allows them
	severity                   rules.Severity
	alone                      *rules.Finding // set for a wording that is gathered with no other
}

// kindOf leaves a wording alone if it has no gist, if it leads, or if gathering would lose a detail that matters.
func kindOf(c cause) kind {
	k := kind{rule: c.Rule, gist: c.gist.Count(1), waiver: waiverNote(c.Finding), severity: c.Severity}
	if c.Rule == rules.PermissionWidened.ID { // the cause is the line that lets the tools run
		k.lines = fmt.Sprint(c.References)
		return k
	}
	detailsDiffer := false
	if c.detailMatters() {
		k.detail = c.Detail
		detailsDiffer = slices.ContainsFunc(c.all, func(f rules.Finding) bool { return f.Detail != c.Detail })
	}
	switch {
	case leads(c.Finding) && c.gist.Editorial:
		k.tool = fullSubject(c.Finding)
	case !c.hasGist() || leads(c.Finding) || detailsDiffer:
		k.alone = &c.all[0]
	}
	return k
}

// detailMatters reports whether a cause can change how calls fare. Its detail then says such things as which calls.
func (c cause) detailMatters() bool {
	return defaultSeverity(c.Finding) == rules.Breaking || c.Impact().WhenOmitted
}

// fewestToGather lets two breaks each keep their own failing call.
func fewestToGather(c cause) int {
	if c.Severity == rules.Breaking {
		return 3
	}
	return 2
}

func findingsOf(causes []cause) []rules.Finding {
	var findings []rules.Finding
	for _, c := range causes {
		findings = append(findings, c.all...)
	}
	return findings
}

// groupWordings groups the findings that read alike, the heaviest first. One that leads shares with no other tool.
func groupWordings(findings []rules.Finding) []cause {
	type wording struct {
		rule, message, waiver string
		severity              rules.Severity
		leadingTool           string
	}
	wordingOf := func(f rules.Finding) wording {
		w := wording{rule: f.Rule, message: f.Message, waiver: waiverNote(f), severity: f.Severity}
		if leads(f) {
			w.leadingTool = fullSubject(f)
		}
		return w
	}
	var all []cause
	for _, alike := range GroupBy(findings, wordingOf) {
		all = append(all, newCause(alike.Items))
	}
	return heaviestFirst(all)
}

// subject names what a finding is about.
func subject(f rules.Finding) string { return clip(fullSubject(f), maxName) }

// wholeServer is the subject of a finding that is about no item.
const wholeServer = "server"

// itemNouns names an item of each list besides the tools, which go by their bare names.
var itemNouns = map[string]string{
	contract.PromptsKey:           "prompt",
	contract.ResourceTemplatesKey: "template",
	contract.ResourcesKey:         "resource",
	contract.SkillsKey:            "skill",
}

func fullSubject(f rules.Finding) string {
	if f.Tool != "" {
		return f.Tool
	}
	keys := jsonv.Split(f.Path)
	if len(keys) > 1 && itemNouns[keys[0]] != "" {
		return itemNouns[keys[0]] + " " + keys[1]
	}
	return wholeServer
}

// urgency is a finding's severity, or Off if it is waived.
func urgency(f rules.Finding) rules.Severity {
	if f.Waived != nil {
		return rules.Off
	}
	return f.Severity
}

const (
	waivedLabel   = "waived"
	acceptedLabel = "accepted"
)

// labels lists what findings are counted by, worst first. Accepted ones count as waived.
var labels = []string{rules.Breaking.String(), rules.Warning.String(), rules.Info.String(), waivedLabel}

// label is a finding's severity, "accepted" or "waived".
func label(f rules.Finding) string {
	switch {
	case f.Accepted != "":
		return acceptedLabel
	case f.Waived != nil:
		return waivedLabel
	}
	return f.Severity.String()
}

// waiverNote says why a finding is waived, or is empty if it is not.
func waiverNote(f rules.Finding) string {
	switch {
	case f.Waived == nil:
		return ""
	case f.Waived.Until != "":
		return fmt.Sprintf("%s, waived until %s: %s", f.Severity, f.Waived.Until, f.Waived.Reason)
	}
	return fmt.Sprintf("%s, %s: %s", f.Severity, label(f), f.Waived.Reason)
}

// who names the one subject, or counts them.
func (c cause) who() string {
	switch {
	case len(c.subjects) == 1:
		return c.subjects[0]
	case slices.ContainsFunc(c.all, func(f rules.Finding) bool { return f.Tool == "" }):
		return text.Count(len(c.subjects), "item")
	}
	return text.Count(len(c.subjects), "tool")
}

func (c cause) message() string {
	if c.parts == nil {
		return clip(c.Message, maxMessage)
	}
	if c.Rule == rules.PermissionWidened.ID {
		return "may write, and are guarded less than before"
	}
	if c.Impact().Refusal == rules.ToolGone { // who has counted them
		return c.gist.Event
	}
	return c.gist.Count(len(c.all))
}

// leads reports whether a finding bears on the user's own repository. This is the one
// rule of order: every format puts such findings first, and none folds them.
func leads(f rules.Finding) bool { return len(f.References) > 0 && f.Waived == nil }

// weight orders findings, the heaviest first: those that lead, then the rest, each by urgency.
// An edit to prose never comes before a break.
func weight(f rules.Finding) int {
	if leads(f) && !sharedGist(f).Editorial {
		return int(rules.Breaking + urgency(f))
	}
	return int(urgency(f))
}

// heaviestFirst sorts causes by weight. Among equals, wider permissions come first, then lost tools,
// and edits to prose last.
func heaviestFirst(all []cause) []cause {
	rank := func(c cause) int {
		switch {
		case c.Rule == rules.PermissionWidened.ID:
			return -1
		case leads(c.Finding):
			return 1
		case c.Impact().Refusal == rules.ToolGone:
			return 0
		case c.gist.Editorial:
			return 2
		}
		return 1
	}
	slices.SortStableFunc(all, func(a, b cause) int {
		return cmp.Or(cmp.Compare(weight(b.Finding), weight(a.Finding)), cmp.Compare(rank(a), rank(b)))
	})
	return all
}

// leadingFirst returns the servers that have a leading finding, by its weight, and then the others as they came.
func leadingFirst(servers []Server) []Server {
	heaviest := func(s Server) int {
		most := 0
		for _, f := range s.Findings {
			if leads(f) {
				most = max(most, weight(f))
			}
		}
		return most
	}
	return slices.SortedStableFunc(slices.Values(servers), func(a, b Server) int {
		return cmp.Compare(heaviest(b), heaviest(a))
	})
}

// walkLead opens a report in which several servers break lines of the repository, so that
// those of the second do not wait behind all that is said of the first.
func (r *Report) walkLead(l layout) {
	lead := Section{Title: leadTitle}
	servers := map[string]bool{}
	for _, s := range r.Servers {
		for _, c := range r.breaksInRepository(s) {
			servers[s.Name] = true
			lead.Lines = append(lead.Lines, c.brief(s))
		}
	}
	if len(servers) > 1 {
		l.section(lead)
	}
}

const leadTitle = "What breaks in this repository"

// breaksInRepository returns the causes for a report's opening list.
func (r *Report) breaksInRepository(s Server) []cause {
	isOther := func(c cause) bool { return !leads(c.Finding) || c.Severity != rules.Breaking || !r.Command.compares }
	return slices.DeleteFunc(groupCauses(s.Findings), isOther)
}

// brief returns a leading cause in one line.
func (c cause) brief(s Server) string {
	lines := c.lines()
	where := lines[0].String()
	if len(lines) > 1 {
		where += fmt.Sprintf(" and %d more", len(lines)-1)
	}
	return fmt.Sprintf("%s: %s %s: %s", where, clip(s.Name, maxName), c.who(), c.message())
}

// A Group is the items that share a key. It has at least one.
type Group[K comparable, T any] struct {
	Key   K
	Items []T
}

// GroupBy gathers items by key, so that a report can say a thing once and count
// it. Groups, and the items in each, keep the order in which they first appear.
func GroupBy[K comparable, T any](items []T, key func(T) K) []Group[K, T] {
	var groups []Group[K, T]
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		i, seen := index[k]
		if !seen {
			i = len(groups)
			index[k] = i
			groups = append(groups, Group[K, T]{Key: k})
		}
		groups[i].Items = append(groups[i].Items, item)
	}
	return groups
}
