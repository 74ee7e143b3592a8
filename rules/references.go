package rules

import (
	"cmp"
	"fmt"
	"slices"
)

// A Reference is a line of the user's repository.
type Reference struct {
	File string `json:"file"` // from the repository's root, with slashes
	Line int    `json:"line"` // from 1
}

// String returns FILE:LINE.
func (r Reference) String() string { return fmt.Sprintf("%s:%d", r.File, r.Line) }

// References are lines in the order of their files and numbers.
type References []Reference

// Merge returns the lines of both, in order and each once.
func (r References) Merge(more References) References {
	all := slices.Concat(r, more)
	slices.SortFunc(all, func(a, b Reference) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	return slices.Compact(all)
}

// ReferenceStale is raised for the lines of a repository that no longer fit a server's list.
var ReferenceStale = Rule{
	ID:       "reference-stale",
	Severity: Breaking,
	Summary: "The repository names a tool, parameter or value that an earlier pin had and the baseline lacks, " +
		"a literal call no longer fits its schema, or a deny rule, ask rule or hook misses what took its tool's place. " +
		"It is a warning for a name that no pin had, or that may mean something else.",
	Example: "A skill says to call `find_notes`, which is now `search_notes`.",
	Fix:     "Edit the lines, or mark one that is meant with `mcpdrift:ignore`. `mcpdrift refs --fix` makes the certain edits.",
	impact:  Impact{Global: true},
}

// PermissionWidened is raised for a tool whose writes a client's settings guard less than they did.
var PermissionWidened = Rule{
	ID:       "permission-widened",
	Severity: Breaking,
	Summary: "Under the repository's settings for a client, an operation that writes now runs without asking, " +
		"or is no longer denied. It is new, has moved, used to only read, or has lost a hint that a rule went by.",
	Example:    "The settings allow `mcp__notes__*`, and a release adds `purge_notes`.",
	Fix:        "Add the rule that the finding gives, or run `mcpdrift accept` if the agent may do this.",
	impact:     Impact{Global: true},
	acceptable: true,
}

// referenceRules are about the repository's own files.
var referenceRules = []Rule{ReferenceStale, PermissionWidened}
