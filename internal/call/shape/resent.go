package shape

import (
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
	return c.Tool != nil && passesDataOn(Subject{Tool: c.Tool.Name, Action: jsonv.At[string](c.Arguments, "action")})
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
	then.Add(c.Tool, c.Arguments, c.Then)
	now.Add(c.Tool, c.Arguments, c.Now)
	for subject := range now.series { // of which there is one at most
		pinned := f.shapes[subject]
		all := recorded.shapeOf(subject, pinned)
		old := then.shapeOf(subject, widen(pinned, all))
		switch {
		case old == nil:
			old = pinned
		case all == nil || slices.ContainsFunc(compare(subject, old, all, recorded.InOrder), change.isBreaking):
			old = widen(old, pinned) // the server changed while it was recorded, which shows nothing to be optional
		default:
			old = widen(old, widen(pinned, all))
		}
		new := now.shapeOf(subject, old)
		if old == nil || new == nil {
			break
		}
		changes := compare(subject, old, new, false)
		if i := slices.IndexFunc(changes, change.isBreaking); i >= 0 {
			return changes[i].Message + " (" + changes[i].Detail + ")"
		}
	}
	return ""
}
