package rules

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

var toolHidden = Rule{
	ID:       "tool-hidden",
	Severity: Breaking,
	Summary:  "A tool is still listed, but hosts that support MCP Apps, or ChatGPT, now hide it from the model.",
	Example:  "`_meta.ui.visibility` went from `[\"model\", \"app\"]` to `[\"app\"]`.",
	Fix:      "Put `model` back, or treat the tool as removed.",
	match:    func(c *change) bool { return c.hidesFromModel() },
	impact:   Impact{Hides: true},
	message:  func(*change) string { return "is now hidden from the model" },
	detail:   (*change).transition,
}

var appChanged = Rule{
	ID:       "app-changed",
	Severity: Warning,
	Summary:  "A tool of an MCP App lost its view, is hidden from the app, or is newly shown to the model.",
	Example:  "`_meta.ui.resourceUri` is gone.",
	Fix:      "Check that the app still works, and that the model is meant to call the tool.",
	match:    func(c *change) bool { return !c.hidesFromModel() && !c.changesConsent() && c.appChange() != "" },
	message:  (*change).appChange,
	detail:   (*change).transition,
}

var consentChanged = Rule{
	ID:       "consent-changed",
	Severity: Warning,
	Summary: "A tool has lost or gained `anthropic/requiresUserInteraction`, " +
		"with which Claude Code asks before every call, whatever the allow rules say.",
	Example:    "`_meta` no longer has the mark, so an allow rule now runs `pay_invoice` unasked.",
	Fix:        "If it is lost, cover the tool with an ask rule. If it is gained, check what calls the tool unattended.",
	suitsUsers: true,
	match:      func(c *change) bool { return c.changesConsent() && !c.hidesFromModel() },
	message: func(c *change) string {
		if old, _ := c.metaSetting(consentKey); old == true {
			return "no longer demands a person's consent to each call"
		}
		return "now demands a person's consent to each call"
	},
	detail: (*change).transition,
}

var taskForbidden = Rule{
	ID:       "task-forbidden",
	Severity: Breaking,
	Summary:  "A tool that had to be called as a task now refuses that, so every call that worked fails.",
	Example:  "`execution.taskSupport` went from `required` to `forbidden`.",
	Fix:      "Use `optional` until every client makes plain calls.",
	match:    func(c *change) bool { return c.forbidsTasks() && c.Old == "required" },
	message:  func(*change) string { return "had to be called as a task, and no longer can be" },
	detail:   (*change).reason,
}

var capabilityLost = Rule{
	ID:         "capability-lost",
	Severity:   Warning,
	Summary:    "The server no longer declares a capability, or a tool can no longer be called as a task.",
	Example:    "`tools.listChanged` went from true to false, or `completions` is gone.",
	Fix:        "Check the clients that use it.",
	suitsUsers: true,
	match:      func(c *change) bool { return c.losesCapability() || c.forbidsTasks() && c.Old == "optional" },
	message: func(c *change) string {
		if c.inTool() {
			return "can no longer be called as a task"
		}
		return "lost the capability " + shown(strings.TrimPrefix(c.Keyword, "capabilities."))
	},
	detail: (*change).reason,
}

var resourceRemoved = Rule{
	ID:         "resource-removed",
	Severity:   Warning,
	Summary:    "A pinned resource is no longer listed. It may or may not still be read.",
	Example:    "`note://welcome` is gone.",
	Fix:        "Check the clients that read it.",
	suitsUsers: true,
	match:      func(c *change) bool { return c.List == contract.ResourcesKey && c.removesItem() },
	message:    (*change).removal,
}

// metaSetting returns the part of a tool's _meta that the keys lead to, before and after a change
// to it, or to an object that holds it. For any other change both are nil.
func (c *change) metaSetting(keys ...string) (old, new any) {
	setting := append([]string{"_meta"}, keys...)
	if !c.inTool() || !c.is(diff.FieldChanged) || !strings.HasPrefix(c.Path, "/_meta") {
		return nil, nil
	}
	changed := jsonv.Split(c.Path)
	if len(changed) > len(setting) || !slices.Equal(changed, setting[:len(changed)]) {
		return nil, nil
	}
	below := setting[len(changed):]
	return jsonv.At[any](c.Old, below...), jsonv.At[any](c.New, below...)
}

// isVisibleTo reports whether a tool is shown to "model" or "app". With no list, it is shown to both.
func isVisibleTo(audience string, visibility any) bool {
	listed, isList := visibility.([]any)
	return !isList || jsonv.Contains(listed, audience)
}

func (c *change) hidesFrom(audience string) bool {
	old, new := c.metaSetting("ui", "visibility")
	return isVisibleTo(audience, old) && !isVisibleTo(audience, new)
}

const (
	consentKey          = "anthropic/requiresUserInteraction"
	openAIVisibilityKey = "openai/visibility"
)

func (c *change) changesConsent() bool {
	old, new := c.metaSetting(consentKey)
	return (old == true) != (new == true)
}

func (c *change) hidesFromModel() bool {
	old, new := c.metaSetting(openAIVisibilityKey)
	return c.hidesFrom("model") || old != "private" && new == "private"
}

// appChange words what the change does to a tool's part in an app, or returns "".
func (c *change) appChange() string {
	oldVisibility, newVisibility := c.metaSetting("ui", "visibility")
	oldView, newView := c.metaSetting("ui", "resourceUri")
	oldPrivacy, newPrivacy := c.metaSetting(openAIVisibilityKey)
	switch {
	case !isVisibleTo("model", oldVisibility) && isVisibleTo("model", newVisibility),
		oldPrivacy == "private" && newPrivacy != "private":
		return "was hidden from the model, and is now shown to it"
	case c.hidesFrom("app"):
		return "can no longer be called by the app"
	case hasText(oldView) && !hasText(newView):
		return "no longer has the view " + shown(oldView)
	}
	return ""
}

func (c *change) forbidsTasks() bool {
	return c.inTool() && c.edits("execution.taskSupport") && c.New == "forbidden"
}

// losesCapability reports whether the server declared something, with an object or with true, and no longer does.
func (c *change) losesCapability() bool {
	if c.List != headList || !c.is(diff.FieldChanged) || !strings.HasPrefix(c.Path, "/capabilities/") {
		return false
	}
	wasDeclared := c.Old == true || isA[map[string]any](c.Old)
	if c.Path == "/capabilities/experimental" || c.Path == "/capabilities/extensions" {
		wasDeclared = len(jsonv.At[map[string]any](c.Old)) > 0 // these only hold others
	}
	return wasDeclared && (c.New == nil || c.New == false)
}
