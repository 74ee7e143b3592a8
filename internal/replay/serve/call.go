package serve

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/call/fit"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
)

// firstWithToolErrors is the revision from which bad arguments get a result with isError,
// which a model can read, in place of a protocol error.
const firstWithToolErrors = "2025-11-25"

// maxProblems bounds the problems that one refusal lists.
const maxProblems = 10

func textBlocks(said string) []any { return []any{object{"type": "text", "text": said}} }

func toolError(said string) object { return object{"content": textBlocks(said), "isError": true} }

func (c *conversation) callTool(m jsonrpc.Message, revision string) (object, *jsonrpc.Error) {
	arguments, refusal, failed := c.admit(m, revision)
	if arguments == nil {
		c.refused++
		return refusal, failed
	}
	t := c.pin.Tools[m.Param("name").Str]
	if played := c.tape.next(&c.place, t.Name, arguments); played != nil {
		if result, failed := played.answer(t); result != nil || failed != nil {
			c.recorded++
			return result, failed
		}
	}
	c.madeUp++
	return c.makeUpResult(t, arguments), nil
}

// admit returns the arguments of a call that the pin takes, or else the result or the error that it gets.
func (f *front) admit(m jsonrpc.Message, revision string) (arguments, refusal object, failed *jsonrpc.Error) {
	t := f.pin.Tools[m.Param("name").Str]
	arguments, malformed := readCall(m, t)
	if malformed != nil {
		return nil, nil, malformed
	}
	problems := f.validate(t, arguments)
	if inner, _ := f.pin.Dispatchers.Open(t.Name, arguments); inner != nil && problems == "" {
		if t = f.pin.WithCatalog[inner.Name]; t == nil {
			return nil, toolError("Unknown tool: " + inner.Name), nil
		}
		problems = f.validate(t, inner.Arguments)
	}
	if problems == "" {
		return arguments, nil, nil
	}
	said := "Invalid arguments for tool " + t.Name + ": " + problems
	if revision < firstWithToolErrors {
		return nil, nil, failure(mcp.CodeInvalidParams, "%s", said)
	}
	return nil, toolError(said), nil
}

// readCall returns a call's arguments, or the protocol error that it gets in every revision.
func readCall(m jsonrpc.Message, t *tool.Tool) (object, *jsonrpc.Error) {
	given := m.Param("arguments")
	switch {
	case t == nil:
		return nil, failure(mcp.CodeInvalidParams, "Unknown tool: %s", m.Param("name").String())
	case t.TaskOnly() && !m.Param("task").Exists():
		return nil, failure(mcp.CodeNoMethod, "Tool %s must be called as a task", t.Name)
	case given.Type != gjson.Null && !given.IsObject():
		return nil, failure(mcp.CodeInvalidParams, "Invalid params: arguments must be an object")
	case given.Type == gjson.Null:
		return object{}, nil
	}
	arguments, err := jsonv.Decode([]byte(given.Raw))
	if err != nil {
		return nil, failure(mcp.CodeInvalidParams, "Invalid params: %v", err)
	}
	return jsonv.At[object](arguments), nil
}

// validate words what the input schema holds against the arguments, or is "". A call that
// cannot be judged is refused, since a test must not pass on a call that was never checked.
func (f *front) validate(t *tool.Tool, arguments any) string {
	misfits, err := fit.Value{JSON: arguments}.Misfits(t)
	if err != nil {
		f.logOnce(t.Name + ": a call was refused, because it cannot be checked against the schema")
		misfits = []fit.Misfit{fit.CannotJudge(err)}
	}
	var problems []string
	for _, m := range misfits[:min(len(misfits), maxProblems)] {
		problems = append(problems, cmp.Or(strings.Join(m.Keys, "."), m.Field)+" "+m.Problem)
	}
	return strings.Join(slices.Compact(problems), "; ")
}
