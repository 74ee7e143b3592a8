package rules

import (
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// A Gist lets a report say of many findings at once what they share,
// as in "114 parameters now required".
type Gist struct {
	// Noun and Event are what the findings share, such as "parameter" and "now required".
	Noun, Event string
	// Field names the place in the tool. It is empty if the finding is about the tool itself.
	Field string
	// Partial marks a gist that leaves out values which the message has.
	Partial bool
	// Editorial marks a change of wording or presentation, which no call has to follow.
	Editorial bool
}

// Count words n findings with this gist.
func (g Gist) Count(n int) string { return strings.TrimSpace(text.Count(n, g.Noun) + " " + g.Event) }

// gists holds what the findings of a rule share. A rule whose every finding needs reading has none.
var gists = map[string]Gist{
	toolRemoved.ID:        {Noun: "tool", Event: "removed"},
	toolRenamed.ID:        {Noun: "tool", Event: "probably renamed"},
	parameterRemoved.ID:   {Noun: "parameter", Event: "removed"},
	parameterRenamed.ID:   {Noun: "parameter", Event: "probably renamed"},
	inputRequiredAdded.ID: {Noun: "parameter", Event: "now required"},
	parameterUntyped.ID:   {Noun: "parameter", Event: "left without a type"},
	outputFieldRemoved.ID: {Noun: "result field", Event: "removed"},
	outputClosedGained.ID: {Noun: "result field", Event: "added to a closed object"},
	itemAdded.ID:          {Noun: "tool", Event: "added"},
	parameterAdded.ID:     {Noun: "optional parameter", Event: "added"},
	OutputFieldAdded.ID:   {Noun: "result field", Event: "added"},

	inputTypeNarrowed.ID:    {Noun: "type", Event: "narrowed", Partial: true},
	inputEnumNarrowed.ID:    {Noun: "enum", Event: "narrowed", Partial: true},
	inputBoundNarrowed.ID:   {Noun: "limit", Event: "tightened", Partial: true},
	inputPatternNarrowed.ID: {Noun: "pattern", Event: "tightened", Partial: true},
	annotationChanged.ID:    {Noun: "safety hint", Event: "changed", Partial: true},
	defaultChanged.ID:       {Noun: "default", Event: "changed", Partial: true},
	capabilityLost.ID:       {Noun: "feature", Event: "lost", Partial: true},
	inputWidened.ID:         {Noun: "input", Event: "widened", Partial: true},
	outputNarrowed.ID:       {Noun: "result field", Event: "narrowed", Partial: true},

	descriptionChanged.ID:  {Noun: "description", Event: "rewritten", Editorial: true},
	descriptionMissing.ID:  {Noun: "description", Event: "missing", Editorial: true},
	instructionsChanged.ID: {Noun: "server instruction", Event: "rewritten", Editorial: true},
	otherChange.ID:         {Noun: "other change", Partial: true, Editorial: true},
}

// Gist returns the finding's gist, if it has one. A finding that was read back from JSON has the same.
func (f Finding) Gist() (Gist, bool) {
	g, found := gists[f.Rule]
	if !found {
		return Gist{}, false
	}
	switch {
	case f.Rule == itemAdded.ID && f.Tool == "":
		g.Noun = "resource"
		if strings.HasPrefix(f.Path, "/"+contract.PromptsKey+"/") {
			g.Noun = "prompt"
		}
	case f.Rule == descriptionChanged.ID && f.Kind == "":
		g = Gist{Noun: "new text", Editorial: true}
	case f.Merge != nil:
		g.Event = "merged into other tools"
	case f.Rule == descriptionMissing.ID && f.Kind == diff.FieldChanged:
		g.Event = "lost"
	case f.Rule == otherChange.ID && schema.Path(f.Path) == schema.Output && f.Kind != diff.Reworded:
		return Gist{Noun: "output schema", Event: "added"}, true
	case f.Rule == otherChange.ID && f.Tool != "" && strings.HasSuffix(f.Path, "/title"):
		g = Gist{Noun: "title", Event: "added or changed", Partial: true, Editorial: true}
	}
	g.Field = fieldAt(f.Path)
	return g, true
}

// fieldAt names the parameter, result field or prompt's argument that a path leads to, if any.
func fieldAt(pointer string) string {
	path := schema.Path(pointer)
	keys := jsonv.Split(pointer)
	switch {
	case (path.Within(schema.Input) || path.Within(schema.Output)) && path.Field() != "":
		return path.Subject()
	case len(keys) > 3 && keys[0] == contract.PromptsKey && keys[2] == "arguments":
		return keys[3]
	}
	return ""
}
