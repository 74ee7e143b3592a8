package shape

import (
	"cmp"
	"hash/maphash"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
)

// The bounds on subjects, and on the results that are remembered so that a repeat counts as no further sample.
const (
	maxSubjects = 5000
	maxHashes   = 50_000
	// maxCalls is how many of a subject's calls get a shape of their own.
	maxCalls = 20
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
	// all counts every result, and byCall those of single calls, by their digests.
	all    tally
	byCall map[string]*tally
	// hasNewCalls is set once a call had no pinned shape of its own, and namesData if its arguments may choose the data.
	hasNewCalls, namesData bool
	// structured is set if its results are known to come as structuredContent.
	structured bool
	// sawEmpty is set once a result was {}.
	// Beside other results that means "nothing", and not that every field is optional.
	sawEmpty bool
}

type fingerprint struct {
	of   *tally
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
		s.tallyOfCall(of, args)
		return
	}
	of.structured = of.structured || result.isStructured()
	s.counter.result++
	s.count(&of.all, value, result)
	if own := s.tallyOfCall(of, args); own != nil {
		s.count(own, value, result)
	}
}

func (s *Samples) count(t *tally, value any, result Result) {
	s.counter.weight = 0
	if s.isNew(t, result) {
		s.counter.weight = 1
	}
	s.counter.count(t, value, 0)
}

// tallyOfCall returns that of the calls with these arguments, or nil if they are unknown or there is no room.
func (s *Samples) tallyOfCall(of *series, args map[string]any) *tally {
	choice := s.choosers[of.tool.Name]
	digest := ""
	if args != nil {
		digest = choice.digest(args)
	}
	isPinned := s.Pinned.pinOf(of.subject).byCall[digest] != nil
	if !isPinned {
		of.hasNewCalls = true
		of.namesData = of.namesData || choice.mayNameData(args)
	}
	// The shapes of whole subjects matter more, so half of the room is kept for them.
	hasRoom := len(of.byCall) < maxCalls && s.counter.places < maxPlaces/2
	if digest != "" && of.byCall[digest] == nil && (isPinned || hasRoom) {
		of.byCall[digest] = &tally{}
	}
	return of.byCall[digest]
}

// expectsStructure reports whether the series' results come as structuredContent that is more than their text.
func (s *Samples) expectsStructure(of *series) bool {
	if pinned := s.Pinned.pinOf(of.subject).all; pinned != nil {
		return pinned.structured
	}
	return of.structured || of.tool.Raw(tool.Output) != nil
}

// isPinnedAsText reports whether the series' pinned shape is that of JSON in the text.
func (s *Samples) isPinnedAsText(of *series) bool {
	pinned := s.Pinned.pinOf(of.subject).all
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
	subject = s.Pinned.asPinned(subject)
	switch {
	case !ok:
		s.freeform[t.Name]++
		return nil
	case s.series[subject] != nil:
	case len(s.series) == maxSubjects:
		s.crowded = true
	default:
		s.series[subject] = &series{subject: subject, tool: t, isOwnText: passesDataOn(subject), byCall: map[string]*tally{}}
	}
	return s.series[subject]
}

// isNew reports whether a result differs from the earlier ones. Past maxHashes, each is taken to.
func (s *Samples) isNew(of *tally, result Result) bool {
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
func (s *Samples) isIncomplete() bool { return s.crowded || s.counter.isFull() || s.counter.isTooDeep }

// pinOf returns the shapes of a subject's results, or nil if none counted. pinned guides them, and may be nil.
func (s *Samples) pinOf(subject Subject, pinned *pin) *pin {
	of := s.series[subject]
	if of == nil || of.all.types == 0 && !of.sawEmpty {
		return nil
	}
	pinned = cmp.Or(pinned, &pin{})
	p := &pin{all: of.settle(&of.all, pinned.all), byCall: map[string]*shape{}}
	for digest, own := range of.byCall {
		if own.types != 0 || of.all.types == 0 {
			p.byCall[digest] = of.settle(own, cmp.Or(pinned.byCall[digest], p.all))
		}
	}
	return p
}

func (of *series) settle(t *tally, guide *shape) *shape {
	if t.types == 0 { // every result was {}
		return &shape{types: objectType, samples: 1, objects: 1}
	}
	top := newSettler(of.tool).settleTop(t, guide)
	top.structured = of.structured
	return top
}

// changes returns how a subject's results differ from their pin, the breaks first.
func (s *Samples) changes(subject Subject, old, new *pin, optional optionalFields) []change {
	c := comparison{subject: subject, sameCall: true, calls: len(old.byCall), inOrder: s.InOrder, optional: optional}
	var changes []change
	for _, digest := range jsonv.Keys(new.byCall) {
		if pinned := old.byCall[digest]; pinned != nil {
			changes = append(changes, c.compare(pinned, new.byCall[digest])...)
		}
	}
	if of := s.series[subject]; of.hasNewCalls {
		// A pin that does not know its calls is of these, if there is no other data that they could ask for.
		c.sameCall = len(old.byCall) == 0 && !of.namesData
		changes = append(changes, c.compare(old.all, new.all)...)
	}
	return distinct(changes)
}

// optionalNames returns the names of the fields that come and go within the results of one call, now or as pinned.
func (s *Samples) optionalNames(f *File) optionalFields {
	names := optionalFields{}
	add := func(p *pin) {
		for _, own := range cmp.Or(p, &pin{}).byCall {
			own.addOptionalNames(names)
		}
	}
	for _, pinned := range f.pins {
		add(pinned)
	}
	for subject := range s.series {
		add(s.pinOf(subject, f.pins[subject]))
	}
	return names
}

// A Result is what a call that succeeded gave back.
type Result struct {
	// JSON is its structuredContent if Structured is set, and else its text read as JSON, or nil.
	JSON       any
	Structured bool
	Text       string
	// MayLackStructure marks a record whose writer may have kept the text alone.
	MayLackStructure bool
}

// TextResult returns the result that has only a text.
func TextResult(text string) Result {
	value, _ := jsonv.Decode([]byte(text)) // what cannot be decoded is prose
	return Result{JSON: value, Text: text}
}

// sample returns the value whose shape counts, which for prose is a string. There is
// none if the result is an error in disguise, or says only that it has nothing to give.
// isOwnText is as passesDataOn reports.
func (r Result) sample(isOwnText bool) (value any, ok bool) {
	if wrapped, isWrapper := r.wrappedText(); isWrapper {
		r = TextResult(wrapped)
	}
	if !r.Structured && !typeOf(r.JSON).has(objectType|arrayType) {
		r.JSON = nil // a lone number or word is prose
	}
	switch {
	case fault.ReadsAsError(r.Text, nil): // an error in structuredContent has failed its call already
		return nil, false
	case !r.Structured && isOwnText:
		return r.Text, r.Text != ""
	case r.JSON == nil:
		return r.Text, !saysNothingFound(r.Text)
	}
	found, _ := jsonv.Get(r.JSON, "found")
	return r.JSON, found != false
}

// asText returns the result as a reader of its text sees it. A server that gains structuredContent
// often wraps a list there, since that must be an object, and leaves the text as it was.
func (r Result) asText() Result {
	if !r.Structured {
		return r
	}
	if plain := TextResult(r.Text); typeOf(plain.JSON).has(objectType | arrayType) {
		return plain
	}
	return r
}

// isStructured reports whether the result has structuredContent that is more than its text.
func (r Result) isStructured() bool {
	_, isWrapper := r.wrappedText()
	return r.Structured && !isWrapper
}

// wrappedText returns the text that some SDKs give once more, as {"result": TEXT} or {"content": TEXT}.
func (r Result) wrappedText() (string, bool) {
	key, isWrapper := TextWrapper(r.JSON)
	if !r.Structured || !isWrapper {
		return "", false
	}
	wrapped := jsonv.At[string](r.JSON, key)
	return wrapped, r.Text == wrapped || r.Text == ""
}

// TextWrapper reports whether structuredContent has the form in which SDKs repeat a result's text, and under which key.
func TextWrapper(structured any) (key string, ok bool) {
	wrapper, _ := structured.(map[string]any)
	for _, key := range []string{"result", "content"} {
		if _, isText := wrapper[key].(string); isText && len(wrapper) == 1 {
			return key, true
		}
	}
	return "", false
}

var nothingFound = text.LazyRegexp(
	`(?i)^\W*(?:null|none)?\W*$`,
	`(?i)^\W*(?:no|nothing|there (?:are|is|were) no|found (?:no|0)|0|(?:could|did) ?n[o']t find)\b`,
	`(?i)\b(?:not found|does not exist|is empty|no (?:results?|match\w*))\b`,
)

// withdrawn matches a notice that may open as nothingFound does, and is about the tool itself.
var withdrawn = text.LazyRegexp(`(?i)\b(?:no longer|deprecated|discontinued)\b`)

// saysNothingFound reports whether prose is the one line that many tools give in place of an empty list.
func saysNothingFound(prose string) bool {
	const longest = 200
	prose = strings.TrimSpace(prose)
	isOneLine := len(prose) <= longest && !strings.Contains(prose, "\n")
	return isOneLine && nothingFound().MatchString(prose) && !withdrawn().MatchString(prose)
}
