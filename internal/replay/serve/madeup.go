package serve

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/call/shape"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
	"github.com/mcpdrift/mcpdrift/internal/replay/trace"
	"github.com/mcpdrift/mcpdrift/internal/schema"
	"github.com/mcpdrift/mcpdrift/internal/schema/subset"
)

const (
	madeUpProse = "This text was made up by mcpdrift serve."
	notRecorded = "mcpdrift serve has no recorded answer to this request."
)

func markMadeUp(result object) object {
	result["_meta"] = object{trace.MadeUpKey: true}
	return result
}

// makeUpResult answers a valid call that the traces do not.
func (s *standIn) makeUpResult(t *tool.Tool, arguments object) object {
	if s.RecordedOnly {
		s.logOnce(t.Name + ": no recorded answer, so the call failed")
		return markMadeUp(toolError(notRecorded))
	}
	s.logOnce(t.Name + ": no recorded answer, so one was made up")
	words, shaped := s.makeUpText(t, arguments)
	declared := jsonv.At[object](t.Raw(tool.Output))
	if declared == nil {
		result := object{"content": textBlocks(words)}
		if _, isObject := shaped.(object); isObject {
			result["structuredContent"] = shaped
		}
		return markMadeUp(result)
	}
	value, found := sample(declared, arguments)
	if !found {
		return markMadeUp(toolError(notRecorded + " Nor could it make up a value that fits the output schema."))
	}
	// A schema that only wraps the text says nothing of it, while the pinned shape may.
	if key, isWrapper := shape.TextWrapper(value); isWrapper && !s.pin.Shapes.IsStructured(t, arguments) {
		wrapped := object{key: words}
		if fits, _ := schema.Read(declared).Accepts(wrapped); fits {
			return markMadeUp(object{"content": textBlocks(words), "structuredContent": wrapped})
		}
	}
	return markMadeUp(object{"content": textBlocks(jsonv.Compact(value)), "structuredContent": value})
}

// makeUpText returns a value of the call's pinned shape, with its text. With no shape of JSON, there is only prose.
func (s *standIn) makeUpText(t *tool.Tool, arguments object) (words string, value any) {
	pinned := s.pin.Shapes.Schema(t, arguments)
	if pinned == nil || pinned["type"] == "string" {
		return madeUpProse, nil
	}
	value, found := sample(pinned, arguments)
	if !found {
		return madeUpProse, nil
	}
	return jsonv.Compact(value), value
}

// sample returns a small value of a schema. It has no optional member, so that no cursor
// leads on for ever. Where it can, it repeats the arguments: a record has the id asked for.
func sample(raw, arguments object) (any, bool) {
	read := schema.Read(raw)
	smallest, found := subset.Sample(read, nil)
	if !found {
		return sampleOtherThanObject(raw, read)
	}
	repeated := object{}
	for _, name := range jsonv.Keys(smallest) {
		given, isGiven := arguments[name]
		if !isGiven {
			continue
		}
		repeated[name] = given
		if value, fits := subset.Sample(read, repeated); fits {
			smallest = value
		} else {
			delete(repeated, name)
		}
	}
	return smallest, true
}

// sampleOtherThanObject asks for an object that holds the value, as Sample finds only objects.
func sampleOtherThanObject(raw object, read *schema.Schema) (any, bool) {
	const member = "value"
	holder := object{"properties": object{member: raw}}
	for _, keyword := range []string{"$schema", "$defs", "definitions"} {
		if raw[keyword] != nil {
			holder[keyword] = raw[keyword]
		}
	}
	held, found := subset.Sample(schema.Read(holder), nil, member)
	fits, _ := read.Accepts(held[member])
	return held[member], found && fits
}

// getPrompt makes a prompt up, since traces hold only tool calls.
func (s *standIn) getPrompt(m jsonrpc.Message) (object, *jsonrpc.Error) {
	name := m.Param("name").Str
	i := slices.IndexFunc(s.pin.Snapshot.Prompts, func(prompt contract.Item) bool { return prompt.Name == name })
	if i < 0 {
		return nil, failure(mcp.CodeInvalidParams, "Unknown prompt: %s", name)
	}
	given := jsonrpc.Members(m.Param("arguments"))
	for _, declared := range jsonv.At[[]any](s.pin.Snapshot.Prompts[i].Value, "arguments") {
		argument := jsonv.At[string](declared, "name")
		if jsonv.At[bool](declared, "required") && !given[argument].Exists() {
			return nil, failure(mcp.CodeInvalidParams, "Invalid arguments for prompt %s: %s is missing", name, argument)
		}
	}
	message := object{"role": "user", "content": textBlocks(madeUpProse)[0]}
	return s.unlessRecordedOnly(object{"messages": []any{message}})
}

// readResource makes up the text of a pinned resource, or of any URI that starts as a template does.
func (s *standIn) readResource(m jsonrpc.Message) (object, *jsonrpc.Error) {
	uri := m.Param("uri").Str
	isIt := func(resource contract.Item) bool { return resource.Name == uri }
	mayGiveIt := func(template contract.Item) bool {
		fixed, _, _ := strings.Cut(template.Name, "{")
		return strings.HasPrefix(uri, fixed)
	}
	pinned := s.pin.Snapshot
	if !slices.ContainsFunc(pinned.Resources, isIt) && !slices.ContainsFunc(pinned.ResourceTemplates, mayGiveIt) {
		notFound := failure(mcp.CodeInvalidParams, "Resource not found: %s", uri)
		notFound.Data = jsonrpc.Encode(object{"uri": uri})
		return nil, notFound
	}
	content := object{"uri": uri, "mimeType": "text/plain", "text": madeUpProse}
	return s.unlessRecordedOnly(object{"contents": []any{content}})
}

func (s *standIn) unlessRecordedOnly(madeUp object) (object, *jsonrpc.Error) {
	if s.RecordedOnly {
		return nil, failure(mcp.CodeInternal, notRecorded)
	}
	return markMadeUp(madeUp), nil
}
