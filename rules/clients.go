package rules

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// The names that Policy.Clients accepts. A provider's limits become breaking,
// and those of a strict mode apply only then.
const (
	openAI          = "openai"
	gemini          = "gemini"
	anthropicStrict = "anthropic-strict"
	openAIStrict    = "openai-strict"
)

// Clients returns the names that Policy.Clients accepts.
func Clients() []string { return []string{anthropicStrict, gemini, openAI, openAIStrict} }

var clientRefused = Rule{
	ID:       "client-refused",
	Severity: Breaking,
	Summary: "A major client or model API, or a provider that was chosen with `clients:`, refuses the whole list " +
		"or request because of this tool.",
	Example: "An array has no `items`, or the input has `anyOf` at its root.",
	Fix:     "Rewrite the part that the finding names; the table of client limits has the full list.",
	impact:  Impact{Global: true},
	inspect: func(it *inspection) {
		it.testLimits(it.refusals())
		it.reportUncompilable()
	},
	survey: func(s *survey) {
		s.testTotals(s.refusals())
		s.reportSharedIDs()
	},
}

var clientStrict = Rule{
	ID:       "client-strict",
	Severity: Breaking,
	Summary:  "A strict mode that was chosen with `clients:` refuses this tool.",
	Example:  "With `clients: [openai-strict]`, a parameter is optional.",
	Fix:      "Rewrite the schema for that mode, or call the tool without it.",
	impact:   Impact{Global: true},
	inspect:  func(it *inspection) { it.testLimits(it.chosen(strictLimits)) },
	survey:   func(s *survey) { s.testTotals(s.chosen(strictLimits)) },
}

var clientLimit = Rule{
	ID:       "client-limit",
	Severity: Warning,
	Summary:  "The list is valid, but past a limit of some clients.",
	Example:  "A tool's name is too long for Cursor.",
	Fix:      "Stay within the limit if that client matters to you; otherwise waive the finding.",
	inspect: func(it *inspection) {
		it.testLimits(it.cautions())
		if it.list == headList && utf8.RuneCountInString(jsonv.At[string](it.Value, "instructions")) > mostInstructions {
			it.report("/instructions", instructionsLimit.message(), instructionsLimit.id)
		}
	},
	survey: func(s *survey) { s.testTotals(s.cautions()) },
}

// A limit is something that a client or model API does not take. It has one of test, refused and total.
type limit struct {
	id     string // part of a finding's id
	who    string
	what   string // completes "WHO refuses"
	client string // the name in Policy.Clients that makes it breaking, if any
	source source
	test   limitTest
	// refused, in place of test, returns what a subschema has that is not taken.
	refused func(*schema.Node) []string
	cuts    bool // the client cuts the rest off, and refuses nothing
	total   *total
}

// A total bounds something that is counted over all tools.
type total struct {
	of    string // what is counted, in the plural
	most  int
	count func(*tool.Tool) int
}

// A source says how a limit is known, and when that was last read.
type source struct{ kind, date string }

func (l limit) message() string {
	verb := " refuses "
	switch {
	case l.cuts:
		verb = " cuts off "
	case strings.Contains(l.who, " and "):
		verb = " refuse "
	}
	return strings.Replace(l.who, "The ", "the ", 1) + verb + l.what
}

func (s setting) isChosen(l limit) bool {
	return l.client != "" && slices.Contains(s.policy.Clients, l.client)
}

// chosen returns the limits whose client the policy names.
func (s setting) chosen(limits []limit) []limit {
	var chosen []limit
	for _, l := range limits {
		if s.isChosen(l) {
			chosen = append(chosen, l)
		}
	}
	return chosen
}

// refusals returns the limits that are breaking, apart from those of strict modes.
func (s setting) refusals() []limit {
	return slices.Concat(hardLimits, s.chosen(softLimits), s.chosen(providerLimits))
}

// cautions returns the limits that are warnings.
func (s setting) cautions() []limit {
	limits := slices.Clone(softLimits)
	if s.linting {
		limits = append(limits, providerLimits...)
	}
	return slices.DeleteFunc(limits, s.isChosen)
}

// testLimits reports each place where a tool is past one of the limits.
func (it *inspection) testLimits(limits []limit) {
	if it.tool == nil || it.Name == "" || it.tool.Dispatcher() != "" { // no client loads a catalogue
		return
	}
	for _, l := range limits {
		report := func(path schema.Path, message string) {
			if field := path.Field(); field != "" {
				message = field + ": " + message
			}
			it.report(string(path), message, l.id)
		}
		if l.test != nil {
			for _, path := range l.test(it) {
				report(path, l.message())
			}
		}
		if l.refused != nil {
			for _, site := range it.sites() {
				if found := refusedAt(site, l.refused); found != nil {
					report(site.Path, l.message()+": "+text.Clip(strings.Join(found, ", "), maxShown))
				}
			}
		}
	}
}

// refusedAt returns, sorted, what is refused of the subschemas that always apply at a site.
func refusedAt(site schema.Site, refused func(*schema.Node) []string) (found []string) {
	for _, v := range site.Variants {
		for _, n := range v.Nodes {
			found = append(found, refused(n)...)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// testTotals reports each of the limits that the tools are past together.
func (s *survey) testTotals(limits []limit) {
	for _, l := range limits {
		if l.total == nil {
			continue
		}
		sum := 0
		for _, t := range s.snapshot.All() {
			if t.Dispatcher() == "" {
				sum += l.total.count(t)
			}
		}
		if sum > l.total.most {
			s.report(contract.ToolsKey, "", "", fmt.Sprintf("lists %d %s: %s", sum, l.total.of, l.message()), l.id)
		}
	}
}
