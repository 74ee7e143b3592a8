package shape

import (
	"hash/maphash"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// The bounds on subjects, and on the results that are remembered so that a repeat counts as no further sample.
const (
	maxSubjects = 5000
	maxHashes   = 50_000
)

// Samples takes in the results of one run, in bounded memory. The zero value is ready for use.
type Samples struct {
	// InOrder says that results come in the order of time, so that a change part of the way through can be found.
	InOrder bool
	// Pinned, if set, says which results are read from structuredContent, and which from their text.
	Pinned *File

	choosers map[string]*chooser
	series   map[Subject]*series
	counter  counter
	seed     maphash.Seed
	seen     map[fingerprint]bool
	// freeform counts, by tool, the results that were left out because no subject was theirs.
	freeform map[string]int
	crowded  bool // a subject found no room
}

// A series is the results of one subject.
type series struct {
	subject   Subject
	tool      *tool.Tool
	isOwnText bool
	top       tally
	// structured is set if its results are known to come as structuredContent.
	structured bool
	// sawEmpty is set once a result was {}.
	// Beside other results that means "nothing", and not that every field is optional.
	sawEmpty bool
}

type fingerprint struct {
	of   *series
	hash uint64
}

// Add takes in the result of a call to a tool. args is nil if the arguments are unknown.
func (s *Samples) Add(t *tool.Tool, args map[string]any, result Result) {
	of := s.seriesFor(t, args)
	if of == nil {
		return
	}
	if s.isPinnedAsText(of) {
		result = result.asText()
	}
	value, ok := result.sample(of.isOwnText)
	if !ok {
		return
	}
	object, isObject := value.(map[string]any)
	switch {
	case result.MayLackStructure && !isObject && s.expectsStructure(of):
		return // its text need not have the shape of what was dropped
	case isObject && len(object) == 0:
		of.sawEmpty = true
		return
	}
	of.structured = of.structured || result.isStructured()
	s.counter.result++
	s.counter.weight = 0
	if s.isNew(of, result) {
		s.counter.weight = 1
	}
	s.counter.count(&of.top, value, 0)
}

// expectsStructure reports whether the series' results come as structuredContent that is more than their text.
func (s *Samples) expectsStructure(of *series) bool {
	if s.Pinned != nil && s.Pinned.shapes[of.subject] != nil {
		return s.Pinned.shapes[of.subject].structured
	}
	return of.structured || of.tool.Raw(tool.Output) != nil
}

// isPinnedAsText reports whether the series' pinned shape is that of JSON in the text.
func (s *Samples) isPinnedAsText(of *series) bool {
	if s.Pinned == nil {
		return false
	}
	pinned := s.Pinned.shapes[of.subject]
	return pinned != nil && !pinned.structured && !pinned.isProse()
}

// seriesFor returns the series of a call, or nil if it has none.
func (s *Samples) seriesFor(t *tool.Tool, args map[string]any) *series {
	if t == nil {
		return nil
	}
	if s.series == nil {
		s.choosers = map[string]*chooser{}
		s.series = map[Subject]*series{}
		s.seed = maphash.MakeSeed()
		s.seen = map[fingerprint]bool{}
		s.freeform = map[string]int{}
	}
	if s.choosers[t.Name] == nil {
		s.choosers[t.Name] = newChooser(t)
	}
	subject, ok := s.choosers[t.Name].subject(args)
	switch {
	case !ok:
		s.freeform[t.Name]++
		return nil
	case s.series[subject] != nil:
	case len(s.series) == maxSubjects:
		s.crowded = true
	default:
		s.series[subject] = &series{subject: subject, tool: t, isOwnText: passesDataOn(subject)}
	}
	return s.series[subject]
}

// isNew reports whether a result differs from the earlier ones. Past maxHashes, each is taken to.
func (s *Samples) isNew(of *series, result Result) bool {
	if len(s.seen) == maxHashes {
		return true
	}
	content := result.Text
	if result.Structured {
		content = jsonv.Key(result.JSON)
	}
	mark := fingerprint{of, maphash.String(s.seed, content)}
	if s.seen[mark] {
		return false
	}
	s.seen[mark] = true
	return true
}

// isIncomplete reports whether some of what came found no room.
func (s *Samples) isIncomplete() bool { return s.crowded || s.counter.isFull() }

// shapeOf returns the shape of a subject's results, or nil if none counted. pinned may be nil.
func (s *Samples) shapeOf(subject Subject, pinned *shape) *shape {
	of := s.series[subject]
	switch {
	case of == nil:
		return nil
	case of.top.types != 0:
		top := newSettler(of.tool).settleTop(&of.top, pinned)
		top.structured = of.structured
		return top
	case of.sawEmpty:
		return &shape{types: objectType, samples: 1, objects: 1}
	}
	return nil
}
