package replay

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/text"
	"github.com/mcpdrift/mcpdrift/internal/trace"
)

// The bounds on the calls kept.
const (
	maxSpecimens     = 5000
	maxSpecimenBytes = 32 << 20
)

// A specimen is a recorded call that stands for all of its kind: the first that
// failed, else the first.
type specimen struct {
	trace.Call
	kind string
}

type specimens struct {
	list    []*specimen
	byKind  map[string]*specimen
	bytes   int
	dropped int
}

func (r *Replay) collect(c *trace.Call, v value) {
	tools, s := r.history(c.Tool), &r.specimens
	if _, object := v.json.(map[string]any); !object || !slices.ContainsFunc(tools, func(t *tool) bool { return t != nil }) {
		return
	}
	kind, err := v.kind(c.Tool, tools)
	known := s.byKind[kind]
	switch {
	case err != nil || known != nil && (known.Outcome == trace.Failed || c.Outcome != trace.Failed):
		return
	case known == nil && len(s.list) == maxSpecimens, s.bytes > maxSpecimenBytes:
		s.dropped++
		return
	case known == nil:
		if known = (&specimen{kind: kind}); s.byKind == nil {
			s.byKind = map[string]*specimen{}
		}
		s.byKind[kind], s.list = known, append(s.list, known)
	}
	known.Call = *c
	s.bytes += len(kind) + len(c.Arguments) + len(c.Result) + len(c.Error)
}

// Save adds a stand-in for each new kind of call to the server's saved calls,
// and returns sentences on what it did. It needs Collect, and comes after Report.
func (r *Replay) Save(store contract.Store) ([]string, error) {
	saved, err := LoadSaved(store, r.Name)
	if err != nil {
		return nil, err
	}
	have := map[string]bool{}
	for _, c := range saved.calls {
		kind, _ := value{json: c.arguments}.kind(c.tool, r.history(c.tool))
		have[kind] = true
	}
	added, private := 0, 0
	for _, s := range r.specimens.list {
		if have[s.kind] {
			continue
		}
		tools := r.history(s.Tool)
		v, _ := r.arguments(&s.Call)
		arguments, ok := scrub(v, tools)
		entry := map[string]any{"tool": s.Tool, "arguments": arguments}
		v = value{json: arguments}
		if faults, err := v.misfits(r.pinned[s.Tool]); err == nil && faults == nil {
			entry["fits"] = r.Pins[r.Pin].Label
		}
		line := jsonv.Compact(entry)
		if kind, _ := v.kind(s.Tool, tools); !ok || r.Masker.Mask(line) != line {
			private++
		} else if !have[kind] {
			have[kind], added = true, added+1
			saved.calls = append(saved.calls, savedCall{text: line})
		}
	}
	if added > 0 {
		if err := saved.write(); err != nil {
			return nil, err
		}
	}
	notes := []string{fmt.Sprintf("Saved %s in %s, which holds %d.", text.Count(added, "new call"), filepath.ToSlash(saved.Path), saved.Len())}
	if private > 0 {
		notes = append(notes, fmt.Sprintf("Not saved: %s, where no small stand-in for a recorded value got the same verdict.", text.Count(private, "call")))
	}
	if n := r.specimens.dropped; n > 0 {
		notes = append(notes, fmt.Sprintf("Not saved: %s past the limit of %d shapes or %d MiB.", text.Count(n, "call"), maxSpecimens, maxSpecimenBytes>>20))
	}
	return notes, nil
}
