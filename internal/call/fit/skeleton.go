package fit

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema"
)

// A Skeleton is the same for arguments with the same fields, types and enum members. The order and
// number of items, and the keys of a map, do not count. It is a hash, which holds only within this process.
type Skeleton = uint64

// Skeleton returns that of the arguments.
func (v Value) Skeleton(history History) Skeleton {
	return skeleton(v.JSON, history.For(v.JSON), true)
}

// SkeletonAt is Skeleton for a part of the arguments, which lies at a place.
func SkeletonAt(part any, place schema.Place) Skeleton { return skeleton(part, place.For(part), false) }

// These stand in a skeleton for what is left out of it, and tell its containers apart.
const (
	anyString Skeleton = iota
	anyNumber
	anyKey
	anObject
	anArray
)

func skeleton(v any, here schema.Variant, atTop bool) Skeleton {
	parts := make([]Skeleton, 0, 8)
	switch container := v.(type) {
	case map[string]any:
		for name, member := range container {
			label := anyKey
			if IsField(name, here, atTop) {
				label = jsonv.HashString(name)
			}
			parts = append(parts, jsonv.Mix(label, SkeletonAt(member, here.Member(name))))
		}
		return mixAsSet(anObject, parts)
	case []any:
		for i, item := range container {
			parts = append(parts, SkeletonAt(item, here.Item(i)))
		}
		return mixAsSet(anArray, parts)
	case string:
		if !here.Lists(v) {
			return anyString
		}
	case json.Number:
		if !here.Lists(v) {
			return anyNumber
		}
	}
	return jsonv.Hash(v)
}

func mixAsSet(container Skeleton, parts []Skeleton) Skeleton {
	slices.Sort(parts)
	for _, part := range slices.Compact(parts) {
		container = jsonv.Mix(container, part)
	}
	return container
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
