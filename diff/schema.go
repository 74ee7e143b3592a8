package diff

import (
	"slices"
	"strings"
	"sync"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema"
	"github.com/mcpdrift/mcpdrift/internal/schema/subset"
)

// A comparison is of one input or output schema.
type comparison struct {
	Options
	root     schema.Path // schema.Input or schema.Output
	old, new *schema.Schema
	exact    bool               // no invalid keyword had to be left out
	alike    bool               // they differ in annotations at most
	proofs   func() subset.Pair // the same pair on every call
}

func (c comparison) isOutput() bool { return c.root == schema.Output }

// about returns a change to the schema as a whole.
func (c comparison) about(kind Kind) Change { return Change{Kind: kind, Path: string(c.root)} }

// compareSchemas returns the changes to one of a tool's schemas. One that is absent allows everything.
func compareSchemas(side tool.Side, oldTool, newTool *tool.Tool, options Options) []Change {
	if jsonv.Equal(oldTool.Raw(side), newTool.Raw(side)) {
		return nil
	}
	read := func(t *tool.Tool) *schema.Schema {
		if t.Raw(side) == nil {
			return schema.Read(map[string]any{})
		}
		return t.Schema(side)
	}
	old := read(oldTool)
	new := read(newTool)
	// The graphs are kept for the defect rules, but only witnesses need the validators, which are larger.
	defer old.DropValidators()
	defer new.DropValidators()
	c := comparison{
		Options: options,
		root:    side.Path(),
		old:     old.Partial(),
		new:     new.Partial(),
		exact:   old.Root != nil && new.Root != nil,
	}
	switch {
	case c.old.Root == nil && c.new.Root == nil:
		reason := "neither schema can be read: " + new.Problems[0].Message
		return []Change{{Kind: Undecided, Path: side.Pointer(), New: newTool.Raw(side), Reason: reason}}
	case c.new.Root == nil: // a defect, which is the rules' to report
		return nil
	case c.old.Root == nil, !c.isOutput() && !c.Strict && isBlank(c.old) && declaresAtLeast(c.new, 1):
		return []Change{c.about(Filled)}
	}
	return c.changes()
}

// changes has the prover say what broke, and the declarations what came, went or was reworded.
func (c comparison) changes() []Change {
	c.alike = c.exact && c.old.Root.Meaning() == c.new.Root.Meaning()
	c.proofs = sync.OnceValue(c.pairForProofs)
	declared := c.declarations()
	if c.alike {
		changes := changesOf(declared.facts)
		return append(changes, c.strayDescriptions(changes)...)
	}
	proofs := c.proofs()
	whole := proofs.Breaks()
	broken := c.restate(whole, Broken)
	if c.emptied() {
		return oneForEachCause([]fact{{Change: c.about(Emptied)}}, broken, nil)
	}
	ofParts := slices.Concat(proofs.BranchBreaks(declared.unions, whole), proofs.PartBreaks(declared.successors))
	for _, f := range c.restate(ofParts, Broken) {
		f.ofPart = true
		f.Witness = nil
		broken = append(broken, f)
	}
	gains := proofs.Gains()
	gains = append(gains, proofs.BranchGains(declared.unions, gains)...)
	changes := oneForEachCause(declared.facts, broken, c.restate(gains, Relaxed))
	if !c.exact {
		changes = exceptBelowRepairs(changes)
	}
	changes = append(changes, c.strayDescriptions(changes)...)
	if len(changes) == 0 && c.exact && !proofs.Equivalent() {
		return []Change{c.reworded(gains)}
	}
	return changes
}

// reworded is about a schema in which nothing broke, and no gain was found. It says so if one may have been missed.
func (c comparison) reworded(gains []subset.Break) Change {
	change := c.about(Reworded)
	for _, gain := range gains {
		if gain.Undecided != "" {
			change.Reason = "What was relaxed could not be listed: " + gain.Undecided + "."
		}
	}
	return change
}

// pairForProofs pairs the schemas for the prover. Calls go from the old schema to the
// new one, and results the other way.
func (c comparison) pairForProofs() subset.Pair {
	allowances := !c.Strict
	policy := subset.Policy{DeclaredNames: allowances, SafeIntegers: allowances}
	if c.isOutput() {
		policy.IgnoreUnknown = allowances
		return subset.Compare(c.new, c.old, policy).Until(c.Stop)
	}
	policy.Objects = true
	return subset.Compare(c.old, c.new, policy).Until(c.Stop)
}

// emptied reports whether the schema has lost all its properties. Losing the
// only one is a plain removal, unless nothing at all is left.
func (c comparison) emptied() bool {
	if !declaresAtLeast(c.old, 1) || declaresAtLeast(c.new, 1) {
		return false
	}
	return declaresAtLeast(c.old, 2) || isBlank(c.new)
}

// declaresAtLeast reports whether some variant of a schema's root has n properties or more.
func declaresAtLeast(s *schema.Schema, n int) bool {
	if len(s.Root.Properties) >= n {
		return true
	}
	return slices.ContainsFunc(s.Top().Variants(), func(v schema.Variant) bool { return len(v.Declared()) >= n })
}

// isBlank reports whether a schema is what generators emit when they fail. A tool
// without parameters is different: it says so, with a type or empty properties.
func isBlank(s *schema.Schema) bool {
	for keyword := range s.Root.Raw {
		if schema.Asserts(keyword) && (keyword != "type" || s.Root.Raw["$schema"] == nil) {
			return false
		}
	}
	return !s.Root.Never
}

// exceptBelowRepairs drops the changes inside a subschema that was invalid and
// is now filled in, apart from those to annotations: the repair says it all.
func exceptBelowRepairs(changes []Change) []Change {
	var repaired []string
	for _, c := range changes {
		if c.Kind == Filled {
			repaired = append(repaired, c.Path+"/")
		}
	}
	return slices.DeleteFunc(changes, func(c Change) bool {
		inside := func(prefix string) bool { return strings.HasPrefix(c.Path, prefix) }
		return c.Kind != FieldChanged && slices.ContainsFunc(repaired, inside)
	})
}
