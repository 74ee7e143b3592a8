package rules

import (
	"slices"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

var skillRemoved = Rule{
	ID:       "skill-removed",
	Severity: Breaking,
	Summary:  "A pinned skill is no longer listed, or has another URI.",
	Example:  "`skill://refunds/SKILL.md` is gone.",
	Fix:      "Bring it back, or move its users and pin again.",
	match:    func(c *change) bool { return c.List == contract.SkillsKey && c.removesItem() },
	message:  (*change).removal,
}

var skillChanged = Rule{
	ID:       "skill-changed",
	Severity: Warning,
	Summary:  "A skill's front matter or files changed. They are instructions that the model follows.",
	Example:  "`SKILL.md` has a new digest.",
	Fix:      "Read the skill's files again, then pin again.",
	match: func(c *change) bool {
		isContent := slices.Contains([]string{"frontmatter", "resources"}, topKey(c.Path))
		return c.List == contract.SkillsKey && c.is(diff.FieldChanged) && isContent
	},
	message: func(c *change) string {
		if topKey(c.Path) == "resources" {
			return "files changed: " + text.List(changedFiles(c.Old, c.New), 5)
		}
		return c.transition()
	},
}

func topKey(path string) string {
	if keys := jsonv.Split(path); len(keys) > 0 {
		return keys[0]
	}
	return ""
}

// changedFiles names the files that one of a skill's manifests has, and the other lacks or has otherwise.
func changedFiles(old, new any) []string {
	before := jsonv.At[[]any](old)
	after := jsonv.At[[]any](new)
	var uris []string
	for _, file := range slices.Concat(before, after) {
		if !jsonv.Contains(before, file) || !jsonv.Contains(after, file) {
			uris = append(uris, shown(jsonv.At[any](file, "uri")))
		}
	}
	slices.Sort(uris)
	return slices.Compact(uris)
}
