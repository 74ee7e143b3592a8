package tool

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/vocab"
)

// Dispatcher returns the tool that runs this one, if this one is in a catalogue. It is "" for a tool that is listed.
func (t *Tool) Dispatcher() string { return jsonv.At[string](t.field(contract.DispatcherKey)) }

// UnreadDispatchers names the listed tools that look like dispatchers, and that no tool of the list is behind.
func (l *List) UnreadDispatchers() (names []string) {
	wasRead := map[string]bool{}
	for _, t := range l.tools {
		wasRead[t.Dispatcher()] = true
	}
	for _, t := range l.tools {
		if t.Dispatcher() == "" && !wasRead[t.Name] && t.LooksLikeDispatcher() {
			names = append(names, t.Name)
		}
	}
	return names
}

var (
	// targetNames are the last words of the names by which a dispatcher is told what to run.
	targetNames   = vocab.Names{"tool", "name", "id", "slug", "operation", "action", "command", "method", "endpoint"}
	argumentNames = vocab.Names{"arguments", "args", "parameters", "params", "input", "inputs"}
	subjectWords  = vocab.Names{
		"tool", "tools", "operation", "action", "command", "method", "endpoint", "dispatch", "invoke",
	}
)

func isTargetName(name string) bool    { return endsInOneOf(targetNames, name) }
func isArgumentsName(name string) bool { return endsInOneOf(argumentNames, name) }

func endsInOneOf(names vocab.Names, name string) bool {
	lower := strings.ToLower(name)
	if !slices.ContainsFunc(names, func(word string) bool { return strings.Contains(lower, word) }) {
		return false // as for most names, which are spared being split
	}
	words := text.Words(name)
	return len(words) > 0 && names.Has(words[len(words)-1])
}

// LooksLikeDispatcher reports whether a tool seems to run others: it takes any name, and any arguments to pass on.
func (t *Tool) LooksLikeDispatcher() bool {
	properties := jsonv.At[map[string]any](t.Raw(Input), "properties")
	var targets, arguments []string
	for name := range properties {
		switch {
		case isArgumentsName(name):
			arguments = append(arguments, name)
		case isTargetName(name):
			targets = append(targets, name)
		}
	}
	if targets == nil || arguments == nil { // as for most tools, whose schemas are then not read
		return false
	}
	top := t.arguments().Merged()
	takesAnyName := func(name string) bool {
		target := top.Property(name).Merged()
		return target.NamesType("string") && target.Listed() == nil && t.namesWhatToRun(name)
	}
	takesAnyArguments := func(name string) bool {
		passed := top.Property(name).Merged()
		return (passed.Allows("object") || passed.Allows("string")) && !passed.HasProperties() && passed.Listed() == nil
	}
	return slices.ContainsFunc(targets, takesAnyName) && slices.ContainsFunc(arguments, takesAnyArguments)
}

// namesWhatToRun reports whether a parameter's name, or the tool's own, speaks of tools or operations.
// That sets a dispatcher apart from a tool that starts a job or a workflow with some inputs.
func (t *Tool) namesWhatToRun(parameter string) bool {
	if slices.ContainsFunc(slices.Concat(text.Words(parameter), text.Words(t.Name)), subjectWords.Has) {
		return true
	}
	about := jsonv.At[string](t.Raw(Input), "properties", parameter, "description")
	return slices.ContainsFunc(text.Words(about), vocab.Names{"tool", "operation"}.Has)
}
