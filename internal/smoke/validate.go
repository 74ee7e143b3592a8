package smoke

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/schema"
	"github.com/mcpdrift/mcpdrift/rules"
)

// firstStructuredRevision is the revision of MCP that brought structuredContent.
const firstStructuredRevision = "2025-06-18"

// judgeOutput holds a result to the pinned output schema, or to the live one of a tool that has gained it.
func (r *runner) judgeOutput(t *call.Listed, reply call.Reply) judgement {
	hasLive := t.Live.Raw(tool.Output) != nil
	hasPinned := t.Pinned.Raw(tool.Output) != nil
	revision := r.gate.Live.Session.Protocol
	value, present := reply.Structured()
	_, isObject := value.(map[string]any)
	switch {
	case present && !isObject && contract.EraOf(revision) == contract.Handshake:
		return fail(rules.SmokeResultInvalid, layerServer,
			"structuredContent is not an object, so the official SDK refuses the result on revision %s", revision)
	case !hasPinned && !hasLive:
		const next = "have the server declare an outputSchema or, if the result is JSON, run smoke --pin"
		j := unsure(next, "there is no output schema")
		j.awaitsShape = true
		return j
	case present:
		return judgeStructured(t, value)
	case !hasLive:
		return fail(rules.SmokeResultInvalid, layerUpstream, "structuredContent is gone, and so is the output schema")
	case revision < firstStructuredRevision:
		return unsure("have the server speak a later revision", "revision %s has no structuredContent", revision)
	}
	return fail(rules.SmokeResultInvalid, layerServer,
		"the result has no structuredContent, though the tool has an output schema")
}

// judgeStructured validates a result of a tool that has an output schema, or had one when it was pinned.
func judgeStructured(t *call.Listed, value any) judgement {
	pinned := t.Pinned.Schema(tool.Output)
	live := t.Live.Schema(tool.Output)
	wrong, err := violations(cmp.Or(pinned, live), value)
	if err != nil {
		return unsure("correct the output schema; mcpdrift lint says how", "the result cannot be validated: %v", err)
	}
	if pinned == nil || jsonv.Equal(t.Pinned.Raw(tool.Output), t.Live.Raw(tool.Output)) {
		return judgeViolations(wrong, layerServer, "pinned")
	}
	// The schema has drifted. A result that breaks even the new one is the server's bug.
	if wrongNow, _ := violations(live, value); len(wrongNow) > 0 {
		return judgeViolations(wrongNow, layerServer, "live")
	}
	// Those who read by the old one ignore the names that it does not know.
	wrong = slices.DeleteFunc(wrong, func(v schema.Violation) bool {
		return v.Keyword == "additionalProperties" || v.Keyword == "unevaluatedProperties"
	})
	return judgeViolations(wrong, layerUpstream, "pinned")
}

func judgeViolations(wrong []schema.Violation, at layer, which string) judgement {
	if len(wrong) == 0 {
		return pass("fits the output schema")
	}
	how := describe(wrong[0])
	if len(wrong) > 1 {
		how += fmt.Sprintf(" (and %d more)", len(wrong)-1)
	}
	return fail(rules.SmokeResultInvalid, at, "the result does not fit the %s output schema: %s", which, how)
}

// judgeArguments fails the user's arguments if they do not fit the live schema, and else makes no judgement.
func judgeArguments(t *call.Listed, args map[string]any) judgement {
	wrong, _ := violations(t.Input, args)
	if len(wrong) == 0 {
		return judgement{}
	}
	how := describe(wrong[0])
	if wrongBefore, _ := violations(t.Pinned.Schema(tool.Input), args); t.Pinned != nil && len(wrongBefore) == 0 {
		return fail(rules.SmokeCallFailed, layerUpstream, "the arguments fit the pin, and no longer the server: %s", how)
	}
	return planInvalid("the arguments do not fit the schema: %s", how)
}

// violations validates a value against the valid keywords of a schema. A nil schema allows anything.
func violations(s *schema.Schema, value any) ([]schema.Violation, error) {
	if s == nil {
		return nil, nil
	}
	s = s.Partial()
	if s.Root == nil {
		return nil, fmt.Errorf("the schema has %s", text.Count(len(s.Problems), "problem"))
	}
	return s.Validate(value)
}

func describe(v schema.Violation) string {
	if len(v.Path) == 0 {
		return "it " + v.Message
	}
	return jsonv.Pointer(v.Path...) + ": " + v.Message
}

// unmetExpectation says how a result fails a call's expect or contains; "" if it does not.
func (r *runner) unmetExpectation(c config.Call, values map[string]any, reply call.Reply) string {
	data := reply.Data()
	for _, pointer := range jsonv.Keys(c.Expect) {
		want := fill(c.Expect[pointer], values)
		got, ok := jsonv.Get(data, jsonv.Split(pointer)...)
		if !ok {
			return fmt.Sprintf("the result has no %s", pointer)
		}
		if !jsonv.Equal(got, want) {
			return fmt.Sprintf("%s is %s, not %s", pointer, text.Clip(r.show(got), 100), text.Clip(r.show(want), 100))
		}
	}
	want := asText(fill(c.Contains, values))
	if !replyHolds(reply, want) {
		return "the result lacks " + r.quote(want)
	}
	return ""
}
