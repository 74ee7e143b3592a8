package smoke

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/rules"
)

// The names of checks that code other than their own refers to. Reports hold them, so they stay as they are.
const (
	checkList    = "surface" // the lint of the list
	checkCall    = "call"
	checkWitness = "witness"
	checkOutput  = "output"
	checkSecrets = "secrets"
	checkSize    = "size"
	// inScenario starts the name of each step of a scenario.
	inScenario = "in "
)

// A step is one check of one action. Its text is masked.
type step struct {
	Action     string          `json:"action,omitempty"`
	Check      string          `json:"check"`
	Status     status          `json:"status"`
	Reason     string          `json:"reason"`
	Layer      layer           `json:"layer,omitempty"`
	Next       string          `json:"next,omitempty"`
	Finding    string          `json:"finding,omitempty"`
	Arguments  json.RawMessage `json:"arguments,omitempty"` // of its last call
	Calls      int             `json:"calls"`
	DurationMs int64           `json:"durationMs"`

	args     map[string]any
	duration time.Duration
	judged   judgement
}

func (s step) name() string { return strings.TrimSpace(s.Action + " " + s.Check) }

// isCall reports whether the step is an action's plain call, or one in a scenario.
func (s step) isCall() bool {
	return strings.HasPrefix(s.Check, checkCall) || strings.HasPrefix(s.Check, inScenario)
}

// inspectsReply reports whether the step is one of those that look at the replies to other steps' calls.
func (s step) inspectsReply() bool {
	return s.Check == checkOutput || s.Check == checkSecrets || s.Check == checkSize
}

// note records a step, with the calls made since the last one, and returns its index.
func (r *runner) note(a call.Action, check string, j judgement) int {
	s := r.pending
	r.pending = step{}
	s.Action = r.mask(a.Name)
	s.Check = r.mask(check)
	s.DurationMs = s.duration.Milliseconds()
	if s.args != nil {
		s.Arguments = json.RawMessage(r.show(s.args))
	}
	index := len(r.outcome.Steps)
	r.outcome.Steps = append(r.outcome.Steps, s)
	r.settle(index, a, j)
	return index
}

// noteWithoutCalls records a step, and leaves the calls made since the last one to the next.
func (r *runner) noteWithoutCalls(a call.Action, check string, j judgement) {
	pending := r.pending
	r.pending = step{args: pending.args}
	r.note(a, check, j)
	r.pending = pending
}

// noteWorst keeps one step for an action's check, with the worst judgement so far.
func (r *runner) noteWorst(a call.Action, check string, j judgement) {
	name := r.mask(a.Name)
	index := slices.IndexFunc(r.outcome.Steps, func(s step) bool { return s.Action == name && s.Check == check })
	if index < 0 {
		r.noteWithoutCalls(a, check, j)
		return
	}
	bestFirst := []status{passed, inconclusive, failed}
	s := &r.outcome.Steps[index]
	if slices.Index(bestFirst, j.status) > slices.Index(bestFirst, s.Status) {
		s.Arguments = json.RawMessage(r.show(r.pending.args))
		r.settle(index, a, j)
	}
}

// settle gives a recorded step its judgement, and raises the finding, if there is one.
func (r *runner) settle(index int, a call.Action, j judgement) {
	s := &r.outcome.Steps[index]
	s.Status = j.status
	s.Reason = r.mask(j.reason)
	s.Layer = j.layer
	s.Next = r.mask(cmp.Or(j.next, layerWords[j.layer].next))
	if j.needsAllow {
		s.Next += "--allow " + r.mask(a.AllowedAs())
	}
	s.judged = j
	s.Finding = j.findingID
	if j.rule == nil {
		return
	}
	toolName := ""
	if a.Tool != nil {
		toolName = r.mask(a.Tool.Name)
	}
	message := s.Reason
	if a.Value != "" {
		message = r.mask(a.Value) + ": " + message
	}
	f := j.rule.Finding(toolName, "", message, s.Action, s.Check)
	f.Detail = layerWords[j.layer].title + ": " + s.Next
	f.Doubtful = j.isDoubtful
	s.Finding = f.ID
	r.raise(f)
}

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
	layerDescription: {"error in smoke_test", "correct the smoke_test block"},
	layerUpstream:    {"upstream", "see what changed there, adapt the callers, and pin again"},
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
