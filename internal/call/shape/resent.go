package shape

import (
	"cmp"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
)

// A Resent is one call with the result that it gave, and the one that it gives now.
type Resent struct {
	Tool      *tool.Tool
	Arguments map[string]any
	Then, Now Result
}

// NowFails reports whether the call's result reads as an error, where the recorded one did not.
// A text that is someone's own, as a file's is, may read as anything.
func (c Resent) NowFails() bool {
	return !c.isOwnText() && fault.ReadsAsError(c.Now.Text, nil) && !fault.ReadsAsError(c.Then.Text, nil)
}

// NowEmpty reports whether the call gave JSON, and now gives nothing that has a shape.
func (c Resent) NowEmpty() bool {
	then, hadShape := c.Then.sample(c.isOwnText())
	_, hasShape := c.Now.sample(c.isOwnText())
	return hadShape && typeOf(then).has(objectType|arrayType) && !hasShape
}

func (c Resent) isOwnText() bool {
	if c.Tool == nil {
		return false
	}
	return passesDataOn(Subject{Tool: c.Tool.Name, Action: jsonv.At[string](c.Arguments, c.Tool.Selector())})
}

// Break words the first break from a call's recorded result to its new one, and is "" if there is none.
// What the pin and the other recorded results show to vary is no break. With no recorded result, the pin stands in.
func (f *File) Break(c Resent, recorded *Samples) string {
	then := Samples{Pinned: f}
	now := Samples{Pinned: f}
	if c.Then.JSON != nil && !c.Then.Structured {
		c.Now = c.Now.asText()
	}
	// A record that may have lost its structuredContent says nothing of it.
	if c.Then.MayLackStructure && c.Now.isStructured() && typeOf(c.Then.JSON) != objectType {
		c.Then = Result{}
	}
	if c.Arguments == nil {
		c.Arguments = map[string]any{}
	}
	then.Add(c.Tool, c.Arguments, c.Then)
	now.Add(c.Tool, c.Arguments, c.Now)
	for subject := range now.series { // of which there is one at most
		pinned := f.pins[subject]
		others := cmp.Or(recorded.pinOf(subject, pinned), &pin{})
		optional := now.optionalNames(f)
		others.all.addOptionalNames(optional)
		old := pinned
		if own := then.pinOf(subject, &pin{all: widen(f.pinOf(subject).all, others.all)}); own != nil {
			old = own
			for digest, shape := range own.byCall {
				own.byCall[digest] = widen(widenUnlessBroken(shape, others.byCall[digest]), f.pinOf(subject).byCall[digest])
			}
			now.series[subject].hasNewCalls = false
		}
		new := now.pinOf(subject, old)
		if old == nil || new == nil {
			break
		}
		if changes := now.changes(subject, old, new, optional); len(changes) > 0 && changes[0].isBreaking() {
			return changes[0].Message + " (" + changes[0].Detail + ")"
		}
	}
	return ""
}

// widenUnlessBroken adds what a call's other recorded results show, unless the server changed while they were recorded.
func widenUnlessBroken(first, all *shape) *shape {
	c := comparison{sameCall: true, inOrder: true}
	if all == nil || slices.ContainsFunc(c.compare(first, all), change.isBreaking) {
		return first
	}
	return widen(first, all)
}
