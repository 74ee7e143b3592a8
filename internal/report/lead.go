package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpdrift/mcpdrift/rules"
)

// leads reports whether a finding bears on the user's own repository. This is the one
// rule of order: every format puts such findings first, and none folds them.
func leads(f rules.Finding) bool { return len(f.References) > 0 && f.Waived == nil }

// weight orders findings, the heaviest first: those that lead, then the rest, each by urgency.
func weight(f rules.Finding) int {
	if leads(f) {
		return int(rules.Breaking + urgency(f))
	}
	return int(urgency(f))
}

// heaviestFirst sorts causes by weight. Among equals, lost tools come first, and edits to prose last.
func heaviestFirst(all []cause) []cause {
	rank := func(c cause) int {
		switch {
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
	lead := Section{Title: "What breaks in this repository"}
	servers := map[string]bool{}
	for _, s := range r.Servers {
		for _, c := range groupCauses(s.Findings) {
			if leads(c.Finding) && c.Severity == rules.Breaking {
				servers[s.Name] = true
				lead.Lines = append(lead.Lines, c.brief(s))
			}
		}
	}
	if len(servers) > 1 && r.Command.compares {
		l.section(lead)
	}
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
