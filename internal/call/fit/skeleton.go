package fit

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// Skeleton returns text that is the same for arguments with the same fields, types and
// enum members. The order and number of items, and the keys of a map, do not count.
func (v Value) Skeleton(history History) string {
	return skeleton(v.JSON, history.For(v.JSON), true)
}

// SkeletonAt is Skeleton for a part of the arguments, which lies at a place.
func SkeletonAt(part any, place schema.Place) string { return skeleton(part, place.For(part), false) }

func skeleton(v any, here schema.Variant, atTop bool) string {
	var parts []string
	switch v := v.(type) {
	case map[string]any:
		for name, member := range v {
			label := "*"
			if IsField(name, here, atTop) {
				label = strconv.Quote(name)
			}
			parts = append(parts, label+":"+SkeletonAt(member, here.Member(name)))
		}
		return "{" + joinAsSet(parts) + "}"
	case []any:
		for i, item := range v {
			parts = append(parts, SkeletonAt(item, here.Item(i)))
		}
		return "[" + joinAsSet(parts) + "]"
	case string:
		if !here.Lists(v) {
			return "string"
		}
	case json.Number:
		if !here.Lists(v) {
			return "number"
		}
	}
	return jsonv.Key(v)
}

// Judgement returns text that is the same for two calls' arguments if each version
// finds the same misfits in both.
func (v Value) Judgement(history History) (string, error) {
	var b strings.Builder
	for i, t := range history {
		if t == nil {
			continue
		}
		unchanged := i > 0 && history[i-1] != nil && Same(tool.Input, history[i-1], t)
		if unchanged {
			continue
		}
		misfits, err := v.Misfits(t, history[:i]...)
		if err != nil {
			return "", err
		}
		var parts []string
		for _, m := range misfits {
			parts = append(parts, m.Keyword+" "+string(m.SchemaPath))
		}
		b.WriteString(joinAsSet(parts) + ";")
	}
	return b.String(), nil
}

func joinAsSet(parts []string) string {
	slices.Sort(parts)
	return strings.Join(slices.Compact(parts), ",")
}
