package rules

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// hasText reports whether v is a string with more than spaces in it.
func hasText(v any) bool { return strings.TrimSpace(jsonv.At[string](v)) != "" }

// rewords reports whether the change is to a text, and to more than its spacing.
func (c *change) rewords(keyword string) bool {
	words := func(v any) []string { return strings.Fields(jsonv.At[string](v)) }
	return c.edits(keyword) && !slices.Equal(words(c.Old), words(c.New))
}

var descriptionMissing = Rule{
	ID:       "description-missing",
	Severity: Warning,
	Summary: "A tool, prompt or parameter has no description, or has lost it. " +
		"Models choose and fill in tools by their descriptions.",
	Example: "The new parameter `tag` has only a type.",
	Fix:     "Say what it is for.",
	match:   func(c *change) bool { return c.edits("description") && hasText(c.Old) && !hasText(c.New) },
	message: func(c *change) string { return c.prefix() + "description lost" },
	// The change has the id of the defect that it leaves, so the two are one finding.
	identity: func(*change) []string { return nil },
	inspect: func(it *inspection) {
		needsOne := it.Name != "" && (it.list == contract.ToolsKey || it.list == contract.PromptsKey)
		if needsOne && !hasText(jsonv.At[any](it.Value, "description")) {
			it.report("/description", "has no description")
		}
		for _, site := range it.sites() {
			if site.IsProperty && !site.Any(explainsItself) {
				it.report(string(site.Path.Join("description")), site.Path.Subject()+" has no description")
			}
		}
	},
}

// explainsItself reports whether a subschema has a description or needs none: a
// constant, such as a union's tag, or a member that is forbidden.
func explainsItself(n *schema.Node) bool {
	return hasText(n.Raw["description"]) || len(n.Enum) == 1 || n.Never
}

var descriptionChanged = Rule{
	ID:       "description-changed",
	Severity: Warning,
	Summary: "A description was rewritten, or a vendor has added text. " +
		"To a model it is a prompt, so behaviour can change with it.",
	Example:    "\"Delete a note\" became \"Delete a note and its replies\".",
	Fix:        "Read the word diff, then pin again. Use a mask for text that varies by machine or date.",
	besideLeak: true,
	suitsUsers: true,
	match:      func(c *change) bool { return c.rewords("description") && hasText(c.Old) && hasText(c.New) },
	message:    func(c *change) string { return c.prefix() + "description rewritten" },
	showsEdits: true,
}

var instructionsChanged = Rule{
	ID:         "instructions-changed",
	Severity:   Warning,
	Summary:    "The server's instructions changed. Clients put them in the model's system prompt.",
	Example:    "A sentence is added that tells the model which tool to prefer.",
	Fix:        "Read the word diff, then pin again.",
	suitsUsers: true,
	match:      func(c *change) bool { return c.List == headList && c.rewords("instructions") },
	message:    func(*change) string { return "instructions rewritten" },
	showsEdits: true,
}
