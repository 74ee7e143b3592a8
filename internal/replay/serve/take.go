package serve

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
	"github.com/mcpdrift/mcpdrift/internal/call/fit"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
	"github.com/mcpdrift/mcpdrift/internal/replay/trace"
)

// The codes that the official SDKs give a call that got no reply.
const (
	codeConnectionClosed = -32000
	codeTimedOut         = -32001
)

// A take is one recorded call, with its outcome.
type take struct {
	*trace.Call
	fault  fault.Diagnosis // zero for a success
	played bool
}

// passes reports whether the call met a failure that ends by itself, so that a retry may succeed.
func (k *take) passes() bool {
	return k.fault.Kind.Is(fault.Limited, fault.Upstream, fault.TimedOut, fault.Closed, fault.SessionExpired)
}

// answer returns the recorded result or error. It returns neither if the trace kept too little of a success.
func (k *take) answer(t *tool.Tool) (object, *jsonrpc.Error) {
	result, whole := k.ToolResult()
	switch {
	case result == nil && k.Outcome == trace.Failed:
		return k.failureWithoutResult()
	case result == nil:
		return nil, nil
	}
	// These belong to the revision that is spoken now.
	delete(result, "resultType")
	delete(jsonv.At[object](result, "_meta"), mcp.MetaPrefix+"serverInfo")
	if whole || k.Outcome == trace.Failed || t.Raw(tool.Output) == nil {
		return result, nil
	}
	// A model's transcript has only the text, and clients refuse a result without its declared value.
	value, fits := declaredValue(k.Call, t)
	if !fits {
		return nil, nil
	}
	result["structuredContent"] = value
	return result, nil
}

// declaredValue returns the structured content that a result's text stands for: the JSON in
// it, or else an object whose one field holds that or the text, as SDKs wrap a plain value.
func declaredValue(c *trace.Call, t *tool.Tool) (value any, fits bool) {
	output, fits := outputFor(c, t)
	required := jsonv.At[[]any](t.Raw(tool.Output), "required")
	if fits || len(required) != 1 || len(jsonv.At[object](t.Raw(tool.Output), "properties")) != 1 {
		return output, fits
	}
	said, _ := c.Text()
	for _, inner := range []any{output, said} {
		wrapped := object{jsonv.At[string](required[0]): inner}
		if accepted, _ := t.Schema(tool.Output).Accepts(wrapped); accepted && inner != nil {
			return wrapped, true
		}
	}
	return nil, false
}

// outputFor returns the JSON that a call gave back, and whether t's output schema allows it.
func outputFor(c *trace.Call, t *tool.Tool) (value any, fits bool) {
	if t.Raw(tool.Output) == nil {
		return nil, true
	}
	recorded, _ := c.Output()
	output, err := fit.Decode(recorded, 0)
	if err != nil {
		return nil, false
	}
	misfits, err := output.ResultMisfits(t)
	return output.JSON, err == nil && misfits == nil
}

// failureWithoutResult rebuilds a failure from its code and its words.
func (k *take) failureWithoutResult() (object, *jsonrpc.Error) {
	said := cmp.Or(k.Error, k.Code, "The call failed.")
	code, err := strconv.Atoi(k.Code)
	switch {
	case err == nil:
		return nil, &jsonrpc.Error{Code: code, Message: said, Data: trailingObject(said)}
	case k.fault.Kind == fault.TimedOut:
		return nil, failure(codeTimedOut, "%s", k.withCode(said))
	case k.fault.Kind == fault.Closed:
		return nil, failure(codeConnectionClosed, "%s", k.withCode(said))
	}
	return toolError(k.withCode(said)), nil
}

// withCode puts the name of the error's type before its words, if they alone do not say what it was.
func (k *take) withCode(said string) string {
	if fault.Diagnose(k.Tool, "", said).Kind == k.fault.Kind {
		return said
	}
	return k.Code + ": " + said
}

// trailingObject returns an error's data, which traces keep at the end of its message, or nil.
func trailingObject(said string) json.RawMessage {
	for start := strings.IndexByte(said, '{'); start >= 0; start = strings.IndexByte(said, '{') {
		if data, err := jsonv.Decode([]byte(said[start:])); err == nil {
			return json.RawMessage(jsonv.Compact(data))
		}
		said = said[start+1:]
	}
	return nil
}
