package blame

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
	"github.com/mcpdrift/mcpdrift/internal/call/fit"
	"github.com/mcpdrift/mcpdrift/internal/replay/trace"
)

// A cause is why one call failed.
type cause struct {
	signature
	evidence  string
	retryable bool // the same call may be sent again, and may then work

	// These are set if the contracts explain it.
	misfits  []fit.Misfit
	field    string
	from, to string
}

func (c *cause) signalAt(here position) Signal {
	s := here.signal(c.signature, c.evidence)
	s.From = c.from
	s.To = c.to
	s.Field = c.field
	return s
}

// outages gives the cause for each kind of fault that is the environment's.
var outages = map[fault.Kind]cause{
	fault.Limited:         {signature: rateLimit, evidence: "hit a rate limit", retryable: true},
	fault.Unauthenticated: {signature: credentials, evidence: "was refused for its credentials"},
	fault.Denied:          {signature: scope, evidence: "lacked a permission or scope"},
	fault.TimedOut:        {signature: timeout, evidence: "timed out"},
	fault.Upstream:        {signature: unavailable, evidence: "found the service unavailable", retryable: true},
	fault.Closed:          {signature: disconnected, evidence: "lost its connection"},
	fault.SessionExpired:  {signature: disconnected, evidence: "lost its session"},
}

// explain says why a call failed, by its error and by the versions that it fits.
// It returns nil if the call did not fail, or is another server's.
func (cs Contracts) explain(c *Call) *cause {
	failed := c.Outcome == trace.Failed || c.Outcome == trace.Unrecorded && c.MisfitsPin
	if !c.Own || !failed {
		return nil
	}
	var said fault.Diagnosis
	if c.Outcome == trace.Failed {
		said = fault.Diagnose(c.Tool, c.Code, c.Error)
	}
	if outage, ok := outages[said.Kind]; ok {
		if said.Kind == fault.TimedOut {
			// The work may have been done, so only a harmless call can be sent again.
			pinned := cs.pinned(c)
			outage.retryable = pinned.Claims(tool.ReadOnly) || pinned.Claims(tool.Idempotent)
		}
		return &outage
	}
	if c.Code == trace.Cancelled {
		return nil
	}
	if why := cs.explainByVersions(c, said.Rejected); why != nil {
		return why
	}
	if said.Kind == fault.NotFound {
		return &cause{signature: unexplained, evidence: "asked for something that was not found"}
	}
	return &cause{signature: unexplained, evidence: "failed, and nothing recorded says why"}
}

// explainByVersions returns the cause that the contracts show, or nil. rejected says
// that the server refused the tool's name or the arguments outright.
func (cs Contracts) explainByVersions(c *Call, rejected bool) *cause {
	history := cs.historyOf(c)
	switch {
	case c.Tool != "" && !history.Listed():
		return &cause{signature: unknownTool, evidence: "is in no version"}
	case errors.Is(c.DecodeErr, fit.ErrNotJSON):
		return &cause{signature: invalidArguments, evidence: "got arguments that are not JSON"}
	case c.DecodeErr != nil || c.Tool == "":
		return nil
	}
	t, err := cs.try(c, history)
	if err != nil || t.fitsServed() && !rejected {
		return nil
	}
	if !t.fitsAny() {
		return fitsNoVersion(t.misfits[t.nearest()])
	}
	if i := t.lastBreak(); i > 0 && (rejected || t.mayHaveMet(i)) {
		return t.drift(i)
	}
	if misfits := c.Decoded.NeverDeclared(history); rejected && misfits != nil {
		return fitsNoVersion(misfits)
	}
	return nil
}

func fitsNoVersion(misfits []fit.Misfit) *cause {
	return &cause{
		signature: invalidArguments,
		evidence:  "fits no version: " + misfits[0].String(),
		misfits:   misfits,
		field:     misfits[0].Field,
	}
}

// A trial is one call judged by every version. Its methods take and give indexes of versions.
type trial struct {
	Contracts
	history fit.History
	misfits [][]fit.Misfit
	served  string // the label of the version that the server said it was, if it did
}

func (cs Contracts) try(c *Call, history fit.History) (trial, error) {
	t := trial{Contracts: cs, history: history, misfits: make([][]fit.Misfit, len(history))}
	if c.Version != "" {
		t.served = contract.Label(c.Version)
	}
	for i, version := range history {
		if c.Arguments == "" && version != nil {
			continue // only a missing tool can be held against it
		}
		misfits, err := c.Decoded.Misfits(version, history[:i]...)
		if err != nil {
			return trial{}, err
		}
		t.misfits[i] = misfits
	}
	return t, nil
}

func (t trial) fits(i int) bool { return len(t.misfits[i]) == 0 }

// isServed reports whether the server said that it was version i. A pin and the new
// list may share a label.
func (t trial) isServed(i int) bool { return t.served != "" && t.Labels[i] == t.served }

func (t trial) fitsServed() bool {
	for i := range t.history {
		if t.isServed(i) && t.fits(i) {
			return true
		}
	}
	return false
}

func (t trial) fitsAny() bool {
	return slices.ContainsFunc(t.misfits, func(misfits []fit.Misfit) bool { return len(misfits) == 0 })
}

// nearest returns the version to explain a call by that fits none: the one that
// served it, or else the one with the fewest misfits. A tie goes to the latest pin
// and not to the new list, which the call cannot have met.
func (t trial) nearest() int {
	best := -1
	for i, version := range t.history {
		if version == nil {
			continue
		}
		if best < 0 || t.isServed(i) {
			best = i
			continue
		}
		more := len(t.misfits[i]) - len(t.misfits[best])
		if !t.isServed(best) && (more < 0 || more == 0 && i < t.Pins) {
			best = i
		}
	}
	return best
}

// lastBreak returns the last version that refuses the call where the one before
// accepts it, or 0 if there is none.
func (t trial) lastBreak() int {
	for i := len(t.history) - 1; i > 0; i-- {
		if t.fits(i-1) && !t.fits(i) {
			return i
		}
	}
	return 0
}

// mayHaveMet reports whether the call can have failed by the change in version i. A
// call can fail for reasons of its own, and also misfit a list that came after it.
func (t trial) mayHaveMet(i int) bool {
	latestPin := t.Pins - 1
	return t.isServed(i) || i <= latestPin && !t.fits(latestPin)
}

// drift lays the failure to the change in version i.
func (t trial) drift(i int) *cause {
	why := &cause{signature: schemaDrift, misfits: t.misfits[i], from: t.Labels[i-1], to: t.Labels[i]}
	if why.to == why.from || why.to == "" {
		why.to = "the new list"
	}
	first := why.misfits[0]
	if first.Keyword != fit.NoTool {
		why.field = first.Field
	}
	why.evidence = fmt.Sprintf("fits %s and not %s: %s", why.from, why.to, first)
	return why
}
