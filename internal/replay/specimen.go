package replay

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/call/fit"
	"github.com/mcpdrift/mcpdrift/internal/call/saved"
	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/internal/replay/trace"
	"github.com/mcpdrift/mcpdrift/internal/report"
)

// The bounds on the calls kept.
const (
	maxSpecimens     = 5000
	maxSpecimenBytes = 16 << 20
)

// specimens keeps the first recorded call of each kind and outcome, to be saved or sent again.
type specimens struct {
	calls   []*trace.Call
	seen    map[specimenKey]bool
	bytes   int
	dropped int // for lack of room
}

type specimenKey struct {
	kind    string
	outcome trace.Outcome
	whole   bool // nothing in it was masked or cut, so it can be sent again
}

func (s *specimens) add(c *recordedCall, contracts saved.Contracts) {
	if _, isObject := c.Decoded.JSON.(map[string]any); !isObject || !c.isToKnownTool() {
		return
	}
	kind, err := contracts.Kind(c.Tool, c.Decoded)
	key := specimenKey{kind, c.Outcome, c.Decoded.Hidden == nil}
	if err != nil || s.seen[key] {
		return
	}
	if len(s.calls) == maxSpecimens || s.bytes > maxSpecimenBytes {
		s.dropped++
		return
	}
	if s.seen == nil {
		s.seen = map[specimenKey]bool{}
	}
	s.seen[key] = true
	c.Detach()
	s.calls = append(s.calls, c.Call.Call)
	s.bytes += len(kind) + len(c.Arguments) + len(c.Result) + len(c.Error)
}

// isToKnownTool reports whether some version has the tool that c reaches.
func (c *recordedCall) isToKnownTool() bool {
	reached := cmp.Or(c.inner, c)
	return reached.lists.History(reached.Tool).Listed()
}

// all yields each call with a fresh copy of its arguments, in the order read.
func (s *specimens) all(yield func(*trace.Call, fit.Value) bool) {
	for _, c := range s.calls {
		arguments, _ := fit.Decode(c.Arguments, c.Clip) // it was decoded before it was kept
		if !yield(c, arguments) {
			return
		}
	}
}

func (r *replayer) savedContracts() saved.Contracts {
	return saved.Contracts{
		Lists:        r.direct.lists,
		WithCatalogs: r.dispatched.lists,
		Dispatchers:  r.dispatchers,
		Pin:          r.pin,
		Label:        r.pins[r.pin].Label,
	}
}

// save adds a stand-in for each new kind of call to the server's saved calls, and notes what it did.
func (r *replayer) save(ctx context.Context, store contract.Store, outcome *report.Server) *report.Error {
	file, err := saved.Load(store, r.name)
	if err != nil {
		return report.Failure(err, r.masker)
	}
	calls := func(yield func(string, fit.Value) bool) {
		r.specimens.all(func(c *trace.Call, arguments fit.Value) bool { return yield(c.Tool, arguments) })
	}
	done, err := file.Add(calls, r.savedContracts(), r.masker)
	if err != nil {
		return report.Failure(err, r.masker)
	}
	note := func(format string, args ...any) { outcome.Notes = append(outcome.Notes, fmt.Sprintf(format, args...)) }
	note("Saved %s in %s, which holds %d.", text.Count(done.Added, "new call"), filepath.ToSlash(file.Path), file.Len())
	if done.Private > 0 {
		note("Not saved: %s, where no small stand-in for a recorded value was judged the same.",
			text.Count(done.Private, "call"))
	}
	if err := history.RefuseIgnored(ctx, file.Path); err != nil {
		return report.Failure(err, r.masker)
	}
	return r.notAllKept("--save")
}

// notAllKept returns an error if some kind of call was left out of what a flag does, for lack of room.
func (r *replayer) notAllKept(flag string) *report.Error {
	if r.specimens.dropped == 0 {
		return nil
	}
	const format = "%s left out %s, past the limit of %d kinds of call or %d MiB; give the traces a few at a time"
	message := fmt.Sprintf(format, flag, text.Count(r.specimens.dropped, "call"), maxSpecimens, maxSpecimenBytes>>20)
	return &report.Error{Step: report.Setup, Message: message}
}
