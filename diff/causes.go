package diff

import (
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// A fact is a change, with what it takes to find its cause.
type fact struct {
	Change
	trail schema.Trail
	// ofPart marks a break that a proof of one part found, and not that of the whole schema.
	ofPart bool
	silent bool // another fact says it
}

// oneForEachCause joins the changes to declarations with the prover's, leaving one change for each cause.
//
//   - A property that was removed or renamed is the cause of the breaks at or below it
//     in its branch. They are dropped, and it takes the keyword and witness of the first.
//     So does a schema that was emptied.
//   - A property that was added and breaks something, as a required one does,
//     is dropped, since the break says more.
//   - A new branch that breaks is the cause of the properties that it adds, which are dropped.
//   - A relaxation is dropped if it is at or below any such property, or if its
//     keyword also broke. An enum that lost some values and gained others keeps both.
func oneForEachCause(declared, broken, relaxed []fact) []Change {
	causes := causesByPath(declared)
	isStated := map[topic]bool{}
	for _, f := range declared {
		if f.Kind == Untyped {
			isStated[topicOf(f)] = true
		}
	}
	var facts []fact
	newBranches := map[branchAt]bool{}
	for _, b := range broken {
		isStated[topicOf(b)] = true
		if b.Keyword == "anyOf" && b.trail != nil {
			newBranches[branchAt{b.Path, b.trail.String()}] = true
		}
		if cause := causes.nearest(b); cause == nil || !cause.takesIn(b) {
			facts = append(facts, b)
		}
	}
	for _, r := range relaxed {
		gainsValues := r.Keyword == "enum" && r.Values != nil
		// Its branches are named from the other side, so any cause at the path will do.
		hasCause := causes.nearest(fact{Change: r.Change}) != nil
		if !hasCause && (gainsValues || !isStated[topicOf(r)]) {
			facts = append(facts, r)
		}
	}
	for _, f := range declared {
		object := string(schema.Path(f.Path).Object())
		if f.Kind != PropertyAdded || !newBranches[branchAt{object, f.trail.String()}] {
			facts = append(facts, f)
		}
	}
	return changesOf(facts)
}

// A branchAt is one branch of the union at a path.
type branchAt struct{ path, trail string }

// A topic is a keyword at a path.
type topic struct{ path, keyword string }

// topicOf takes an enum that refuses another type's values for the type keyword.
func topicOf(f fact) topic {
	if f.Keyword == "enum" && f.Alternative && f.Values == nil {
		return topic{f.Path, "type"}
	}
	return topic{f.Path, f.Keyword}
}

func changesOf(facts []fact) []Change {
	var changes []Change
	for _, f := range facts {
		if f.Kind != FieldChanged {
			f.Branch = f.trail.String()
		}
		if !f.silent {
			changes = append(changes, f.Change)
		}
	}
	return changes
}

// takesIn settles which of a cause and a break at or below it is stated. It reports true for the cause.
func (cause *fact) takesIn(b fact) bool {
	// One that is gone under a condition, or lives on under another name, can still break in other ways.
	aboutPresence := b.Keyword == "required" || b.Keyword == "additionalProperties" || b.Keyword == "unevaluatedProperties"
	livesOn := cause.Conditional || b.ofPart && cause.Kind == PropertyRenamed
	isSameName := strings.Count(b.Path, "/") == strings.Count(cause.Path, "/")
	switch {
	case cause.Kind == PropertyAdded:
		cause.silent = true
		return false
	case b.Kind == Undecided, livesOn && (!aboutPresence || !isSameName):
		return false
	case b.Kind != Absorbed && (cause.Keyword == "" || cause.Witness == nil && b.Witness != nil):
		cause.Keyword = b.Keyword
		cause.Witness = b.Witness
	}
	return true
}

// causes holds the changes that can account for others, by path.
type causes map[string][]*fact

// causesByPath lists a rename under both its names.
func causesByPath(declared []fact) causes {
	byPath := causes{}
	for i := range declared {
		f := &declared[i]
		switch f.Kind {
		case PropertyRenamed:
			successor := string(schema.Path(f.Path).Renamed(f.New.(string)))
			byPath[successor] = append(byPath[successor], f)
			byPath[f.Path] = append(byPath[f.Path], f)
		case PropertyAdded, PropertyRemoved, Emptied:
			byPath[f.Path] = append(byPath[f.Path], f)
		}
	}
	return byPath
}

// nearest returns the cause in a fact's branch that is at its path or closest above it, or nil.
func (byPath causes) nearest(f fact) *fact {
	for path := f.Path; path != ""; path = path[:strings.LastIndexByte(path, '/')] {
		for _, cause := range byPath[path] {
			if cause.trail.Meets(f.trail) {
				return cause
			}
		}
	}
	return nil
}
