package rules

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/parallel"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// modeRules are about a server's modes, and what its config promises of each.
var modeRules = []Rule{modeRemoved, notReadOnly, tokenBudget, modeAdded}

var modeRemoved = Rule{
	ID:         "mode-removed",
	Severity:   Breaking,
	Summary:    "A pinned mode is no longer among the entry's `modes`.",
	Example:    "`readonly` is deleted from `modes`.",
	Fix:        "Restore the mode, or run `mcpdrift accept`.",
	impact:     Impact{Global: true},
	feature:    true,
	meansDrift: true,
}

var modeAdded = Rule{
	ID:         "mode-added",
	Severity:   Info,
	Summary:    "The entry's `modes` has one that is not pinned.",
	Example:    "`modes` gains `readonly: {args: [--read-only]}`.",
	Fix:        "Pin again to accept it.",
	feature:    true,
	meansDrift: true,
}

var notReadOnly = Rule{
	ID:       "not-read-only",
	Severity: Breaking,
	Summary:  "Under `read_only: true`, a tool does not say `readOnlyHint: true`. It is reported even if the pin has it too.",
	Example:  "`delete_file` is listed when the server is started with `--read-only`.",
	Fix:      "Leave the tool out of that mode or, if it only reads, give it the hint.",
	impact:   Impact{Global: true},
}

var tokenBudget = Rule{
	ID:       "token-budget",
	Severity: Breaking,
	Summary: "The list costs more than `max_tokens`. The count is a quarter of the bytes in the tools' names, " +
		"descriptions and input schemas, the last as compact JSON. It is reported even if the pin is over too.",
	Example: "`max_tokens: 8000`, and a longer description takes the list to 8,300.",
	Fix:     "Shorten the tools that the finding names, or raise `max_tokens`.",
	impact:  Impact{Global: true},
}

// Limits are what a server's config promises of one mode's list.
type Limits struct {
	ReadOnly  bool // every tool says that it only reads
	MaxTokens int  // 0 for no limit
}

func (p Policy) limitsOf(mode contract.Mode) Limits {
	name, _ := contract.SplitMode(mode.Name)
	return p.Limits[name]
}

// Tokens estimates what the parts of a list that reach a model cost it.
func Tokens(list *contract.Snapshot) int {
	total := 0
	for _, size := range sizesOf(list) {
		total += size
	}
	return text.Tokens(total)
}

// sizesOf returns the bytes of each tool that reach a model, by its name.
func sizesOf(list *contract.Snapshot) map[string]int {
	sizes := make(map[string]int, len(list.Tools))
	for _, item := range list.Tools {
		t := tool.New(item)
		if t.Dispatcher() == "" { // a catalogue costs nothing until it is searched
			sizes[t.Name] += len(t.Name) + len(t.Description()) + jsonv.Size(t.Raw(tool.Input))
		}
	}
	return sizes
}

// exceededBy returns a finding for each way in which a list is past the limits, given what it was before.
func (l Limits) exceededBy(old, new *contract.Snapshot) []Finding {
	var findings []Finding
	for _, item := range new.Tools {
		if l.ReadOnly && !tool.New(item).Claims(tool.ReadOnly) {
			findings = append(findings, notReadOnly.Finding(item.Name, "", "does not say that it only reads"))
		}
	}
	if l.MaxTokens == 0 || Tokens(new) <= l.MaxTokens {
		return findings
	}
	message := fmt.Sprintf("the list costs about %d tokens, and max_tokens is %d", Tokens(new), l.MaxTokens)
	over := tokenBudget.Finding("", "", message, strconv.Itoa(Tokens(new)), strconv.Itoa(l.MaxTokens))
	growth := sizesOf(new)
	for name, size := range sizesOf(old) {
		growth[name] -= size
	}
	if grown := largest(growth, "+"); len(old.Tools) > 0 && grown != "" {
		over.Detail = "These grew most: " + grown + ". "
	}
	over.Detail += "These cost most: " + largest(sizesOf(new), "") + ". " +
		"A token is counted as four bytes of names, descriptions and input schemas."
	return append(findings, over)
}

// largest names the few tools with the greatest sizes above zero, each with its tokens after a sign.
func largest(sizes map[string]int, sign string) string {
	const most = 3
	names := slices.DeleteFunc(jsonv.Keys(sizes), func(name string) bool { return text.Tokens(sizes[name]) <= 0 })
	slices.SortStableFunc(names, func(a, b string) int { return sizes[b] - sizes[a] })
	names = names[:min(len(names), most)]
	for i, name := range names {
		names[i] = fmt.Sprintf("%s (%s%d)", text.Clip(name, maxShown), sign, text.Tokens(sizes[name]))
	}
	return text.List(names, most)
}

// findInModes is find for a server that has modes, or had. A finding that several modes share is made once.
func findInModes(ctx context.Context, old, new *contract.Snapshot, p Policy) Step {
	modes := new.AllModes()
	before := map[string]*contract.Snapshot{}
	for _, mode := range old.AllModes() {
		before[mode.Name] = mode.Snapshot
	}
	steps := parallel.Map(modes, func(mode contract.Mode) Step {
		if before[mode.Name] != nil {
			return findInMode(ctx, before[mode.Name], mode, p)
		}
		// A new mode changes nothing for anyone, but it may bring defects that the default one lacks.
		step := findInMode(ctx, modes[0].Snapshot, mode, p)
		isAboutStep := func(f Finding) bool { return f.Change != nil || f.bump() != noBump || f.Rule == proseStale.ID }
		defects := slices.DeleteFunc(step.Found, isAboutStep)
		return Step{Found: defects, new: step.new}
	})
	if !p.Vendor { // each of whose new texts must be shown
		dropEchoesInEras(modes, steps)
	}
	merged := mergeModes(modes, steps)

	for _, name := range jsonv.Keys(new.Modes) {
		if before[name] == nil {
			merged.addDrift(modeAdded.Finding("", "", "new mode "+shown(name), name))
		}
	}
	for _, name := range jsonv.Keys(old.Modes) {
		if new.Modes != nil && new.Modes[name] == nil {
			merged.addDrift(modeRemoved.Finding("", "", "the mode "+shown(name)+" is gone", name))
		}
	}
	return merged
}

// dropEchoesInEras drops what a mode's other era has short of a break, where the mode has a finding of that rule
// too. Text that differs on every start, such as a time, would else be reported twice.
func dropEchoesInEras(modes []contract.Mode, steps []Step) {
	type kind struct{ mode, rule, tool, path string }
	isFound := map[kind]bool{}
	for i, mode := range modes {
		owner, era := contract.SplitMode(mode.Name)
		if era == "" {
			for _, f := range slices.Concat(steps[i].Found, steps[i].Masked) {
				isFound[kind{owner, f.Rule, f.Tool, f.Path}] = true
			}
			continue
		}
		isEcho := func(f Finding) bool { return isFound[kind{owner, f.Rule, f.Tool, f.Path}] }
		steps[i].Masked = slices.DeleteFunc(steps[i].Masked, isEcho)
		steps[i].Found = slices.DeleteFunc(steps[i].Found, func(f Finding) bool { return f.Severity != Breaking && isEcho(f) })
	}
}

func (s *Step) addDrift(f Finding) {
	s.Found = append(s.Found, f)
	s.leastBump = max(s.leastBump, f.bump())
}

// mergeModes returns the steps of a server's modes as one, whose sides hold the items of them all.
func mergeModes(modes []contract.Mode, steps []Step) Step {
	if steps[0].new == nil { // nothing could be compared
		return steps[0]
	}
	merged := Step{Patches: map[string]json.RawMessage{}, Added: map[string]json.RawMessage{}}
	old := *steps[0].old
	new := *steps[0].new
	old.Modes = map[string]*contract.Snapshot{}
	new.Modes = map[string]*contract.Snapshot{}
	for i, step := range slices.Backward(steps) { // so that the first mode has the last word
		maps.Copy(merged.Patches, step.Patches)
		maps.Copy(merged.Added, step.Added)
		merged.Masked = append(merged.Masked, step.Masked...)
		merged.leastBump = max(merged.leastBump, step.leastBump)
		if i > 0 && step.old != nil {
			old.Modes[modes[i].Name] = step.old
		}
		if i > 0 && step.new != nil {
			new.Modes[modes[i].Name] = step.new
		}
	}
	merged.old = old.Union()
	merged.new = new.Union()
	merged.Masked = uniqueByID(merged.Masked)

	found := make([][]Finding, len(steps))
	added := 0
	for i, step := range steps {
		found[i] = step.Found
		if _, era := contract.SplitMode(modes[i].Name); step.old == nil && era == "" {
			added++
		}
	}
	merged.Found = mergeFindings(modes, added, found)
	for _, f := range merged.Found {
		if f.Change != nil {
			merged.changes = append(merged.changes, *f.Change)
		}
	}
	return merged
}

// mergeFindings returns the findings of each mode as one list, in which each names the modes that have it.
// One that the default mode lacks gets an id of its own, so that its waiver reaches no other mode.
// added counts the modes that are new, in which nothing can have changed.
func mergeFindings(modes []contract.Mode, added int, found [][]Finding) []Finding {
	if len(modes) == 1 {
		return found[0]
	}
	var merged []Finding
	places := map[string]int{} // by id
	total := 0                 // of the config's modes
	for i, mode := range modes {
		owner, era := contract.SplitMode(mode.Name)
		if era == "" {
			total++
		}
		for _, f := range uniqueByID(found[i]) {
			if _, isKnown := places[f.ID]; !isKnown {
				places[f.ID] = len(merged)
				merged = append(merged, f)
			}
			first := &merged[places[f.ID]]
			if !slices.Contains(first.Modes, owner) { // an era is named only for what is its own
				first.Modes = append(first.Modes, mode.Name)
			}
			first.Doubtful = first.Doubtful && f.Doubtful
		}
	}
	for i, f := range merged {
		if f.Modes[0] != contract.DefaultMode {
			merged[i].ID = fingerprint(append([]string{f.ID}, f.Modes...))
		}
		_, era := contract.SplitMode(f.Modes[0])
		where := inModes(f.Modes, total)
		switch {
		case total == 1 && era == "":
			merged[i].Modes = nil
			continue
		case total == 1:
			where = "(in the " + string(era) + " era)"
		}
		possible := total
		if f.Change != nil {
			possible -= added
		}
		if possible > 1 || era != "" {
			merged[i].Message += " " + where
		}
		if len(f.Modes) < possible || era != "" {
			merged[i].Caveat = strings.TrimSpace(f.Caveat + " " + where)
		}
	}
	return merged
}

// inModes says which of so many modes a finding is in.
func inModes(names []string, total int) string {
	const most = 4
	switch {
	case len(names) == total && total > most:
		return "(in every mode)"
	case len(names) == 1:
		return "(in the mode " + names[0] + ")"
	}
	return "(in the modes " + text.List(names, most) + ")"
}

// looserLimits has nothing to apply: what the limits would find does not depend on the step.
func (p Policy) looserLimits(earlier Policy) []weakening {
	var all []weakening
	for _, mode := range jsonv.Keys(earlier.Limits) {
		was := earlier.Limits[mode]
		is, exists := p.Limits[mode]
		if !exists { // that is a break
			continue
		}
		if was.ReadOnly && !is.ReadOnly {
			all = append(all, weakening{message: "the " + mode + " mode is no longer read_only"})
		}
		if was.MaxTokens > 0 && (is.MaxTokens == 0 || is.MaxTokens > was.MaxTokens) {
			message := fmt.Sprintf("the %s mode may now cost more than %d tokens", mode, was.MaxTokens)
			all = append(all, weakening{message: message})
		}
	}
	return all
}
