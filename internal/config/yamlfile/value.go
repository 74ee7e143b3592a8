package yamlfile

import (
	"encoding/json"
	"strconv"

	"gopkg.in/yaml.v3"

	"github.com/mcpdrift/mcpdrift/internal/jsonv"
)

// A Value is any JSON value, read and written exactly. A bare scalar is a number
// only if JSON would spell it so, and keeps its digits: 1.10 and huge integers
// are numbers, while 010, 0x1F, yes and 2025-11-25 are text.
type Value struct {
	JSON any  // nil, bool, string, json.Number, []any or map[string]any
	Set  bool // the file had the key, which tells null from nothing
}

// IsZero lets omitempty leave an unset Value out.
func (v Value) IsZero() bool { return !v.Set && v.JSON == nil }

// MarshalYAML implements yaml.Marshaler.
func (v Value) MarshalYAML() (any, error) { return toNode(v.JSON) }

// A Mapping is written by Set with its keys in order.
type Mapping []Entry

// An Entry is one key of a Mapping.
type Entry struct {
	Key   string
	Value any
}

func isNumber(s string) bool {
	return s != "" && (s[0] == '-' || s[0] >= '0' && s[0] <= '9') && json.Valid([]byte(s))
}

func toJSON(n *yaml.Node) any {
	switch n = resolve(n); {
	case n.Kind == yaml.MappingNode:
		members := map[string]any{}
		for _, e := range entries(n) {
			members[e.key.Value] = toJSON(e.value)
		}
		return members
	case n.Kind == yaml.SequenceNode:
		items := make([]any, len(n.Content))
		for i, item := range n.Content {
			items[i] = toJSON(item)
		}
		return items
	case isNull(n):
		return nil
	case n.ShortTag() == "!!bool":
		b, _ := strconv.ParseBool(n.Value)
		return b
	case isNumber(n.Value) && (n.Style == 0 || n.ShortTag() != "!!str"):
		return json.Number(n.Value)
	}
	return n.Value
}

// toNode encodes a JSON value exactly, and anything else as yaml.v3 does.
func toNode(v any) (*yaml.Node, error) {
	n := &yaml.Node{}
	var children []any
	switch v := v.(type) {
	case *yaml.Node:
		return v, nil
	case json.Number:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: string(v)}, nil
	case string:
		// The library's block scalars lose some text that starts with a space or a line break.
		if err := n.Encode(v); err != nil || n.Value != v || toJSON(n) != v || v == "<<" {
			n = &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Tag: "!!str", Value: v}
		}
		return n, nil
	case []any:
		n.Kind, children = yaml.SequenceNode, v
	case Mapping:
		n.Kind = yaml.MappingNode
		for _, e := range v {
			children = append(children, e.Key, e.Value)
		}
	case map[string]any:
		n.Kind = yaml.MappingNode
		for _, k := range jsonv.Keys(v) {
			children = append(children, k, v[k])
		}
	default:
		return n, n.Encode(v)
	}
	for _, child := range children {
		node, err := toNode(child)
		if err != nil {
			return nil, err
		}
		n.Content = append(n.Content, node)
	}
	return n, nil
}
