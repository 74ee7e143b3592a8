package check

import (
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/call/saved"
	"github.com/mcpdrift/mcpdrift/internal/schema"
	"github.com/mcpdrift/mcpdrift/rules"
)

// addDependents adds what the list breaks of the saved calls and the repository's
// lines, and gives each finding those of them that it bears on.
func (c *comparison) addDependents() {
	var breaks []saved.Break
	if c.calls != nil {
		breaks = c.calls.Breaks(c.pin.snapshot, c.list)
	}
	var brokenCalls []rules.Finding
	for _, b := range breaks {
		brokenCalls = append(brokenCalls, c.atCalls(b))
	}
	if c.index == nil {
		c.outcome.Add(c.policy, brokenCalls...)
		return
	}

	c.attach(breaks)
	if c.role.isGated() {
		c.lowerHarmless(breaks)
	}
	isLowered := func(f rules.Finding) bool { return f.Severity != rules.Breaking || f.Waived != nil }
	told := slices.DeleteFunc(slices.Clone(c.outcome.Findings), isLowered)
	c.outcome.Add(c.policy, slices.Concat(brokenCalls, c.index.Stale(c.entry.Name, told...))...)
	for _, sentence := range c.index.Coverage(c.entry.Name) {
		c.note(sentence)
	}
}

// attach gives the findings their lines. A change that is harmless by nature
// gets none, or each new parameter would lead the report.
func (c *comparison) attach(breaks []saved.Break) {
	attached := c.index.Attach(c.entry.Name, c.outcome.Findings)
	for i, f := range attached {
		rule, _ := rules.Lookup(f.Rule)
		if max(rule.Severity, f.Severity) >= rules.Warning {
			c.outcome.Findings[i].References = f.References.Merge(c.callLines(c.callsTouchedBy(f, breaks)))
		}
	}
}

// callsTouchedBy returns the lines of the saved calls that a finding bears on. If it
// refuses calls, those are the ones that it breaks; otherwise, all to its tool.
func (c *comparison) callsTouchedBy(f rules.Finding, breaks []saved.Break) []int {
	if c.calls == nil {
		return nil
	}
	if refusal := f.Impact().Refusal; refusal == rules.NoRefusal || refusal == rules.TaskNeeded {
		return c.calls.LinesOf(f.Tool)
	}
	var lines []int
	for _, b := range breaks {
		if explains(f, b) {
			lines = append(lines, b.Calls...)
		}
	}
	return lines
}

// explains reports whether a change that refuses calls is at the place where some saved ones fail.
func explains(change rules.Finding, b saved.Break) bool {
	changed := schema.Path(change.Path)
	failing := schema.Path(b.Path)
	refuses := change.Impact().Refusal != rules.NoRefusal
	return refuses && change.Tool == b.Tool && (failing.Within(changed) || changed.Within(failing))
}

// atCalls returns a break's finding, with its calls as references if those are followed.
func (c *comparison) atCalls(b saved.Break) rules.Finding {
	if c.index == nil {
		return b.Finding
	}
	f := b.Finding
	f.References = c.callLines(b.Calls)
	if f.References != nil {
		f.Detail = "" // it gave the first line
	}
	return f
}

// callLines returns lines of the saved calls' file as references.
func (c *comparison) callLines(numbers []int) rules.References {
	if len(numbers) == 0 {
		return nil
	}
	file := c.index.PathOf(c.calls.Path)
	var lines rules.References
	for _, number := range numbers {
		lines = append(lines, rules.Reference{File: file, Line: number})
	}
	return lines
}
