package smoke

import (
	"fmt"
	"slices"

	"github.com/mcpdrift/mcpdrift/rules"
)

// A status is how a step, or the whole run, came out.
type status string

const (
	passed       status = "passed"
	failed       status = "failed"
	inconclusive status = "inconclusive"
	skipped      status = "skipped"
)

// A layer is where the cause of a failure lies.
type layer string

const (
	layerServer      layer = "server"
	layerDescription layer = "description" // the smoke_test block
	layerUpstream    layer = "upstream"
	layerPermission  layer = "permission"
)

// layerWords holds what a report calls each layer, and the next step unless a judgement has its own.
var layerWords = map[layer]struct{ title, next string }{
	layerServer:      {"server bug", "fix the server, or tell its maintainer"},
	layerDescription: {"error in our description", "correct the smoke_test block"},
	layerUpstream:    {"upstream change", "see what changed there, adapt the callers, and pin again"},
	layerPermission: {
		"permission or plan limit, not a bug", "use a key or plan that allows the call, or take it out of the run",
	},
}

// A judgement is what a check concludes. The zero value means that it had nothing
// to say. Its text is masked later, so only text that is shortened must be masked first.
type judgement struct {
	status status
	reason string
	layer  layer
	next   string // what to do, or what would test it
	// needsAllow says that next goes on with the --allow of the step's action.
	needsAllow bool
	// awaitsShape marks an output check that only a pinned shape can decide.
	awaitsShape bool
	isDryRun    bool // it was skipped for no other reason

	rule       *rules.Rule // of the finding that it raises, if any
	isDoubtful bool        // that finding rests on a guess, or is a mild case
	findingID  string      // of a finding that exists already
}

// made reports whether j is a judgement, and not the zero value.
func (j judgement) made() bool { return j.status != "" }

// raises reports whether j raises a finding under one of the rules.
func (j judgement) raises(among ...rules.Rule) bool {
	return j.rule != nil && slices.ContainsFunc(among, func(rule rules.Rule) bool { return rule.ID == j.rule.ID })
}

// withNext returns j with a next step of its own.
func (j judgement) withNext(next string) judgement {
	j.next = next
	return j
}

func pass(format string, args ...any) judgement {
	return judgement{status: passed, reason: fmt.Sprintf(format, args...)}
}

func fail(rule rules.Rule, at layer, format string, args ...any) judgement {
	return judgement{status: failed, rule: &rule, layer: at, reason: fmt.Sprintf(format, args...)}
}

// planInvalid fails a mistake in the smoke_test block.
func planInvalid(format string, args ...any) judgement {
	return fail(rules.SmokePlanInvalid, layerDescription, format, args...)
}

func unsure(next, format string, args ...any) judgement {
	return judgement{status: inconclusive, next: next, reason: fmt.Sprintf(format, args...)}
}

func skip(next, reason string) judgement {
	return judgement{status: skipped, next: next, reason: reason}
}
