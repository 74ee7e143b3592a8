package replay

import (
	"errors"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/call/fit"
	"github.com/mcpdrift/mcpdrift/internal/replay/trace"
	"github.com/mcpdrift/mcpdrift/internal/schema"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A callRule is a rule that only calls can raise, with how its messages begin.
type callRule struct {
	*rules.Rule
	lead string
}

var (
	alreadyInvalid = callRule{&rules.CallAlreadyInvalid, "calls do not fit the pin: "}
	broken         = callRule{&rules.CallBroken, "calls no longer fit: "}
	unjudged       = callRule{&rules.CallUnjudged, "calls could not be judged: "}
	resultInvalid  = callRule{&rules.RecordedResultInvalid, "results do not fit the pin: "}
	resultOutdated = callRule{&rules.RecordedResultOutdated, "results do not fit the new output schema: "}
)

// maxRaised bounds the findings of one callRule. One more stands for all the rest.
const maxRaised = 200

// The keywords in the ids of the findings for calls whose arguments were not recorded, or whose server was not.
const (
	noArguments = "arguments"
	whichServer = "server"
)

// traffic shares calls out among findings.
type traffic struct {
	all    []*tally
	drift  map[string][]*tally // by tool
	raised map[raisedKey]*tally
	byRule map[string]int // how many were raised
	// unjudged counts such calls by tool; "" is for those with no name.
	unjudged map[string]int
}

// A raisedKey holds what a raised finding's id is made from.
type raisedKey struct {
	rule, tool string
	path       schema.Path
	keyword    string
}

// newTraffic is given the pinned tools, with those of any catalogue.
func newTraffic(drift []rules.Finding, pinned map[string]*tool.Tool) traffic {
	t := traffic{
		drift:    map[string][]*tally{},
		raised:   map[raisedKey]*tally{},
		byRule:   map[string]int{},
		unjudged: map[string]int{},
	}
	for _, f := range drift {
		entry := newDriftTally(f)
		entry.dispatcher = pinned[f.Tool].Dispatcher()
		t.all = append(t.all, entry)
		t.drift[f.Tool] = append(t.drift[f.Tool], entry)
	}
	return t
}

// countBroken counts a call for the findings that explain its misfits. What none explains gets a
// finding of its own, so that no waiver of another hides it, unless the call's tool is gone.
func (t *traffic) countBroken(c *recordedCall, misfits []fit.Misfit) {
	var unexplained []fit.Misfit
	isGone := false
	candidates := slices.Concat(t.drift[c.Tool], t.drift[""])
	for _, m := range misfits {
		best := bestMatch(candidates, m)
		if best == nil {
			unexplained = append(unexplained, m)
			continue
		}
		best.count(c, true)
		isGone = isGone || m.Keyword == fit.NoTool
	}
	if !isGone && unexplained != nil {
		t.raise(broken, c, unexplained[0])
	}
}

// bestMatch returns the first of the findings that account best for m, or nil.
func bestMatch(candidates []*tally, m fit.Misfit) *tally {
	var best *tally
	bestSoFar := unrelated
	for _, candidate := range candidates {
		if quality := candidate.match(m); quality > bestSoFar {
			best = candidate
			bestSoFar = quality
		}
	}
	return best
}

// countConcerned counts a call for the findings that matter to it without refusing it.
func (t *traffic) countConcerned(c *recordedCall) {
	if c.Tool == "" {
		return
	}
	for _, entry := range t.drift[c.Tool] {
		if !entry.refuses() && entry.concerns(c.Decoded) {
			entry.count(c, false)
		}
	}
	if c.inner != nil {
		t.countConcerned(c.inner)
	}
}

// turnsOnHiddenValue reports whether the recorder hid a value that a finding might refuse.
func (t *traffic) turnsOnHiddenValue(c *recordedCall) bool {
	for _, hidden := range c.Decoded.Hidden {
		for _, entry := range t.drift[c.Tool] {
			if entry.refuses() && entry.overlaps(hidden) {
				return true
			}
		}
	}
	return false
}

// raise counts a call for a finding that only calls can show.
func (t *traffic) raise(rule callRule, c *recordedCall, m fit.Misfit) {
	key := raisedKey{rule.ID, c.Tool, m.SchemaPath, m.Keyword}
	if t.raised[key] == nil && t.byRule[rule.ID] >= maxRaised {
		key = raisedKey{rule: rule.ID}
		m = fit.Misfit{Problem: "further tools and fields, too many to list"}
	}
	entry := t.raised[key]
	if entry == nil {
		key.tool = strings.Clone(key.tool) // or it would keep the whole call alive
		message := rule.lead + strings.TrimSpace(m.String())
		entry = &tally{Finding: rule.Finding(key.tool, string(key.path), message, key.keyword)}
		t.raised[key] = entry
		t.all = append(t.all, entry)
		t.byRule[rule.ID]++
	}
	entry.count(c, rule == broken)
}

func (t *traffic) countUnjudged(c *recordedCall, why error) {
	t.unjudged[strings.Clone(c.Tool)]++
	m := fit.Misfit{Keyword: fit.Unjudged, Problem: why.Error()}
	switch {
	case errors.Is(why, errNoArguments):
		m.Keyword = noArguments
	case errors.Is(why, errAmbiguous):
		m.Keyword = whichServer
	}
	t.raise(unjudged, c, m)
}

// retractUnjudged takes back one call to a tool that had no arguments, if there is one.
func (t *traffic) retractUnjudged(tool string) bool {
	entry := t.raised[raisedKey{rule: unjudged.ID, tool: tool, keyword: noArguments}]
	if entry == nil || entry.calls == 0 {
		return false
	}
	entry.calls--
	t.unjudged[tool]--
	return true
}

// unjudgedFor returns how many unjudged calls the finding might affect.
func (t *traffic) unjudgedFor(entry *tally) int {
	unnamed := t.unjudged[""]
	if entry.dispatcher != "" {
		unnamed += t.unjudged[entry.dispatcher]
	}
	switch {
	case entry.refuses():
		return t.unjudged[entry.Tool] + unnamed
	case entry.drift && entry.Tool != "":
		return unnamed // those with a name were counted as concerned
	}
	return 0
}

// maxSamples bounds the calls that are named for one finding.
const maxSamples = 5

// A tally counts the calls that one finding affects.
type tally struct {
	rules.Finding
	drift bool // it comes from comparing the lists; only then are the next four set

	dispatcher string // that its tool is behind, if any
	impact     rules.Impact
	input      bool     // its path is in the input schema
	keys       []string // that path, through the arguments; schema.AnyKey is any item or key

	calls, broken int
	samples       []trace.Sample
	last          int // the number of the last call counted
}

func newDriftTally(f rules.Finding) *tally {
	path := schema.Path(f.Path)
	t := &tally{Finding: f, drift: true, impact: f.Impact(), input: path.Within(schema.Input)}
	if t.input {
		t.keys = path.ValueKeys()
	}
	return t
}

// count counts a call once, however many of its misfits lead here.
func (t *tally) count(c *recordedCall, broken bool) {
	if t.last == c.number {
		return
	}
	t.last = c.number
	t.calls++
	if broken {
		t.broken++
	}
	if len(t.samples) < maxSamples {
		t.samples = append(t.samples, c.Sample)
	} else {
		t.diversify(c.Sample)
	}
}

// diversify takes a sample from a new trace in exchange for a second one from an
// old trace, since another trace tells more than another call in the same one.
func (t *tally) diversify(sample trace.Sample) {
	sameTrace := func(other trace.Sample) bool { return other.Trace == sample.Trace }
	if sample.Trace == "" || slices.ContainsFunc(t.samples, sameTrace) {
		return
	}
	for i := len(t.samples) - 1; i > 0; i-- {
		if t.samples[i].Trace == t.samples[i-1].Trace {
			t.samples = append(slices.Delete(t.samples, i, i+1), sample)
			return
		}
	}
}

// refuses reports whether the finding is of a kind that can make a call fail.
func (t *tally) refuses() bool {
	switch t.impact.Refusal {
	case rules.NoRefusal:
		return false
	case rules.ToolGone, rules.TaskNeeded:
		return true
	}
	return t.input
}

// global reports whether the finding matters even if its tool is never called,
// as a list that clients refuse does.
func (t *tally) global() bool {
	return t.Tool == "" || t.impact.Global && t.Severity > rules.Info
}

// concerns reports whether a finding that refuses no call matters to one all the same.
func (t *tally) concerns(arguments fit.Value) bool {
	if !t.impact.WhenOmitted {
		return true
	}
	_, given := jsonv.Get(arguments.JSON, t.keys...)
	return !given
}

// overlaps reports whether the finding is about the part of the arguments that keys
// lead to, a part within that, or one that holds it.
func (t *tally) overlaps(keys []string) bool {
	shared := min(len(keys), len(t.keys))
	matches := func(own, key string) bool { return own == schema.AnyKey || own == key }
	return t.input && slices.EqualFunc(t.keys[:shared], keys[:shared], matches)
}

// A match says how well a finding accounts for a misfit. The greater is the better.
type match int

const (
	unrelated match = iota
	indirect        // the finding is about the whole tool, or about the argument's former name
	nested          // one of the two lies within the other
	sameField
	sameFieldAndKeyword
)

func (t *tally) match(m fit.Misfit) match {
	if !t.refuses() {
		return unrelated
	}
	if !t.input || m.Keyword == fit.NoTool || m.Keyword == fit.NeedsTask {
		if t.refusesBy(m.Keyword) {
			return indirect
		}
		return unrelated
	}
	if t.overlaps(m.Keys) {
		return t.matchOverlapping(m)
	}
	renamed := t.impact.Refusal == rules.ArgumentRenamed
	sibling := len(t.keys) == len(m.Keys) && t.overlaps(m.Keys[:len(m.Keys)-1])
	if renamed && sibling && m.Keyword == "required" { // the new name is missing
		return indirect
	}
	return unrelated
}

func (t *tally) matchOverlapping(m fit.Misfit) match {
	switch {
	case len(t.keys) > len(m.Keys):
		// A union hides which of its parts failed.
		if m.Keyword == "anyOf" || m.Keyword == "oneOf" {
			return nested
		}
		return unrelated
	case len(t.keys) < len(m.Keys):
		// A finding that names no keywords may be behind anything below it.
		if t.impact.Refusal == rules.ValueRefused && len(t.impact.Keywords) == 0 {
			return nested
		}
		return unrelated
	case t.refusesBy(m.Keyword):
		return sameFieldAndKeyword
	}
	return sameField
}

// refusesBy reports whether the finding's rule is about misfits with this keyword.
func (t *tally) refusesBy(keyword string) bool {
	switch t.impact.Refusal {
	case rules.ToolGone:
		return keyword == fit.NoTool
	case rules.TaskNeeded:
		return keyword == fit.NeedsTask
	case rules.ArgumentGone, rules.ArgumentRenamed:
		return keyword == fit.Undeclared
	}
	return slices.Contains(t.impact.Keywords, keyword)
}
