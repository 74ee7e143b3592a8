package rules

import (
	"slices"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

var toolRemoved = Rule{
	ID:       "tool-removed",
	Severity: Breaking,
	Summary: "A pinned tool is no longer listed. If it seems to have become one operation of another tool, " +
		"the finding names that.",
	Example: "`archive_note` is gone, or is now `note_write` with `action: \"archive\"`.",
	Fix:     "Bring it back, or move its callers and pin again.",
	impact:  Impact{Refusal: ToolGone},
	match:   func(c *change) bool { return c.inTool() && c.is(diff.ItemRemoved) },
	message: (*change).removal,
	detail: func(c *change) string {
		switch {
		case c.Merge != nil:
		case c.unreadDispatcher != "":
			return "It may be behind " + shown(c.unreadDispatcher) + ", which is new and looks like a dispatcher."
		case c.mostToolsGone:
			return "Most tools are gone. Check the token's scopes and the server's mode before you blame the release."
		}
		return ""
	},
}

var toolRenamed = Rule{
	ID:       "tool-renamed",
	Severity: Breaking,
	Summary:  "A tool is gone, and a new one looks like its successor. Its patch shows what else differs.",
	Example:  "`find_notes` became `notes_search`.",
	Fix:      "Keep the old name as an alias for a release, or update prompts and allowlists and pin again.",
	impact:   Impact{Refusal: ToolGone},
	match:    func(c *change) bool { return c.inTool() && c.is(diff.ItemRenamed) },
	message:  (*change).removal,
}

var toolMoved = Rule{
	ID:       "tool-moved",
	Severity: Breaking,
	Summary:  "A tool is no longer listed, and is in the server's `catalog`. It can only be called through the dispatcher.",
	Example:  "`archive_note` is now run by `execute_tool`.",
	Fix:      "List it for another release, or have its callers use the dispatcher and pin again.",
	impact:   Impact{Refusal: ToolGone},
	match:    func(c *change) bool { return c.is(diff.ItemMoved) && c.Old == nil },
	message:  func(c *change) string { return "moved behind " + shown(c.New) },
}

var catalogUnread = Rule{
	ID:         "catalog-unread",
	Severity:   Warning,
	Summary:    "The pin has tools behind a dispatcher, and the new list does not say what is there. They were not compared.",
	Example:    "`catalog` was taken out of the config, or the list is a saved reply.",
	Fix:        "Read the live server, with `catalog` in its entry. To stop watching those tools, pin again.",
	impact:     Impact{Global: true},
	suitsUsers: true,
	match:      func(c *change) bool { return c.is(diff.CatalogUnread) },
	message:    func(c *change) string { return text.Count(len(c.Values), "pinned tool") + " behind it not compared" },
	detail:     func(c *change) string { return shownValues(c.Values) },
}

var noTools = Rule{
	ID:         "no-tools",
	Severity:   Breaking,
	Summary:    "The server lists no tools at all.",
	Example:    "A server that started without its key answers with an empty list.",
	Fix:        "Check the server's credentials and start-up log.",
	impact:     Impact{Global: true, Refusal: ToolGone},
	meansDrift: true,
	suitsUsers: true,
	survey: func(s *survey) {
		if len(s.snapshot.Tools) == 0 {
			s.report(contract.ToolsKey, "", "", "lists no tools at all; check its credentials and their scopes")
		}
	},
}

var promptRemoved = Rule{
	ID:       "prompt-removed",
	Severity: Breaking,
	Summary:  "A pinned prompt is no longer listed, or was renamed.",
	Example:  "The prompt `summarize` is gone.",
	Fix:      "Bring it back, or move its users and pin again.",
	match:    func(c *change) bool { return c.inPrompt() && c.removesItem() },
	message:  (*change).removal,
}

var promptArgumentRequired = Rule{
	ID:       "prompt-argument-required",
	Severity: Breaking,
	Summary:  "A prompt has a new required argument, or requires one that was optional.",
	Example:  "`summarize` now needs `language`.",
	Fix:      "Make the argument optional.",
	match:    func(c *change) bool { return c.inPrompt() && c.is(diff.Broken) },
	message:  func(c *change) string { return c.subject() + " is now required" },
}

var promptArgumentRemoved = Rule{
	ID:       "prompt-argument-removed",
	Severity: Breaking,
	Summary:  "A prompt's argument is gone, or was renamed.",
	Example:  "`summarize` no longer takes `tag`.",
	Fix:      "Keep accepting it, or update its users and pin again.",
	match:    func(c *change) bool { return c.inPrompt() && c.removesProperty() },
	message:  (*change).propertyRemoval,
}

var taskRequired = Rule{
	ID:       "task-required",
	Severity: Breaking,
	Summary:  "A tool must now be called as a task, so a plain call is refused.",
	Example:  "`execution.taskSupport` went from `optional` to `required`.",
	Fix:      "Use `optional` until every client supports tasks.",
	impact:   Impact{Refusal: TaskNeeded},
	match:    func(c *change) bool { return c.edits("execution.taskSupport") && c.New == "required" },
	message:  func(*change) string { return "must now be called as a task" },
	detail:   (*change).reason,
}

var resourceTemplateRemoved = Rule{
	ID:         "resource-template-removed",
	Severity:   Warning,
	Summary:    "A resource template is no longer listed. Its URIs may or may not still be read.",
	Example:    "`note://{id}` is gone.",
	Fix:        "Check the clients that build such URIs.",
	suitsUsers: true,
	match:      func(c *change) bool { return c.List == contract.ResourceTemplatesKey && c.removesItem() },
	message:    (*change).removal,
}

var annotationChanged = Rule{
	ID:       "annotation-changed",
	Severity: Warning,
	Summary: "A safety hint changed, with the specification's defaults considered. " +
		"Clients use hints to decide when to ask the user.",
	Example: "`destructiveHint` went from true to false.",
	Fix:     "Check that the hint is true to what the tool does.",
	match: func(c *change) bool {
		editsHint := func(h tool.Hint) bool { return c.edits("annotations." + string(h)) }
		return c.inTool() && !c.inInput() && !c.inOutput() && slices.ContainsFunc(tool.Hints(), editsHint)
	},
	message: (*change).transition,
	detail:  (*change).reason,
}

var itemAdded = Rule{
	ID:         "item-added",
	Severity:   Info,
	Summary:    "A tool, prompt, resource template or resource is new.",
	Example:    "`archive_note` appeared.",
	Fix:        "Read it, since your model will, then pin again.",
	feature:    true,
	suitsUsers: true,
	match:      func(c *change) bool { return c.is(diff.ItemAdded) },
	message:    func(*change) string { return "added" },
}

// otherChange has no match: it takes the changes that match no other rule.
var otherChange = Rule{
	ID:       "other-change",
	Severity: Info,
	Summary: "Something changed that no other rule is about, such as a title, an icon, a capability or the " +
		"protocol revision.",
	Example:    "`title` went from \"Search\" to \"Search notes\".",
	Fix:        "Pin again to accept it.",
	suitsUsers: true,
	message: func(c *change) string {
		switch {
		case c.is(diff.Reworded) && c.Reason != "":
			return c.subject() + " schema changed in a way that breaks no call"
		case c.is(diff.Reworded):
			return c.subject() + " schema changed in a way that affects no call"
		case c.is(diff.ItemMoved) && c.New == nil:
			return "is now listed, and was only behind " + shown(c.Old)
		case c.is(diff.ItemMoved):
			return "moved from behind " + shown(c.Old) + " to behind " + shown(c.New)
		case c.removesItem():
			return c.removal()
		case schema.Path(c.Path) == schema.Output:
			return "output schema added"
		case c.Keyword == "default: null":
			return c.prefix() + "default: null added or removed"
		case c.Keyword == "description" && !hasText(c.Old):
			return c.prefix() + "description added"
		}
		return c.prefix() + c.transition()
	},
	detail:     (*change).reason,
	showsEdits: true,
}
