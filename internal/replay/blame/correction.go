package blame

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/call/fit"
)

// maxValues bounds the plain values that are kept of one call's arguments.
const maxValues = 64

// callKeys are what a call has, by which it may be the correction of another.
type callKeys struct {
	names []indexKey
	// indexKeys holds each argument, and each plain value wherever it lies.
	indexKeys []indexKey
}

// A correction is what the correction of a faulty call must have in common with it.
type correction struct {
	// indexKeys must all be among its keys.
	indexKeys []indexKey
	// names holds the only arguments that it may have, if there are no keys.
	names []indexKey
	// mayBeBare says that a call with no arguments will do, since all were at fault.
	mayBeBare bool
	// anyTool says that the tool is not listed, so that another must take its place.
	anyTool bool
}

func nameKey(name string) indexKey { return maphash.String(logSeed, name) }

func argumentKey(name string, value any) indexKey { return nameKey(name + " " + jsonv.Key(value)) }

// valueKeys adds a key for each plain value in v, which lies at keys, apart from those at the misfits.
// A value keeps its key in another type or spelling, as 7 does in "7".
func valueKeys(indexKeys []indexKey, v any, keys []string, except []fit.Misfit) []indexKey {
	isHere := func(m fit.Misfit) bool { return slices.Equal(m.Keys, keys) }
	if v == nil || len(indexKeys) == maxValues || slices.ContainsFunc(except, isHere) {
		return indexKeys
	}
	switch v := v.(type) {
	case map[string]any:
		for _, name := range jsonv.Keys(v) {
			indexKeys = valueKeys(indexKeys, v[name], append(keys, name), except)
		}
		return indexKeys
	case []any:
		for i, item := range v {
			indexKeys = valueKeys(indexKeys, item, append(keys, strconv.Itoa(i)), except)
		}
		return indexKeys
	}
	return append(indexKeys, nameKey("="+text.Fold(fmt.Sprint(v))))
}

func newCallKeys(arguments map[string]any) callKeys {
	var o callKeys
	for name, value := range arguments {
		o.names = append(o.names, nameKey(name))
		o.indexKeys = append(o.indexKeys, argumentKey(name, value))
		o.indexKeys = append(o.indexKeys, valueKeys(nil, value, nil, nil)...)
	}
	return o
}

// newCorrection asks for the arguments that were not at fault. If there are none, any call to the
// tool would pass for the correction, so it asks for the values of the faulty ones.
func newCorrection(arguments map[string]any, why *cause, history fit.History) *correction {
	d := &correction{anyTool: why.signature == unknownTool || len(why.misfits) > 0 && why.misfits[0].Keyword == fit.NoTool}
	top := history.For(arguments)
	var faulty []string
	for _, m := range why.misfits {
		if len(m.Keys) > 0 {
			faulty = append(faulty, m.Keys[0])
			d.names = append(d.names, nameKey(m.Keys[0]))
		}
	}
	for name, value := range arguments {
		d.names = append(d.names, nameKey(name))
		switch {
		case slices.Contains(faulty, name):
		case d.anyTool || top.Declares(name):
			d.indexKeys = append(d.indexKeys, argumentKey(name, value))
		default: // it may be a missing argument, under a wrong name
			d.indexKeys = append(d.indexKeys, valueKeys(nil, value, nil, nil)...)
		}
	}
	if d.indexKeys != nil {
		return d
	}
	d.mayBeBare = !d.anyTool
	replaced := slices.DeleteFunc(slices.Clone(why.misfits), func(m fit.Misfit) bool { return !needsOtherValue(m) })
	for name, value := range arguments {
		d.indexKeys = append(d.indexKeys, valueKeys(nil, value, []string{name}, replaced)...)
	}
	return d
}

// needsOtherValue reports whether no other type, spelling or name of the value could mend a misfit.
func needsOtherValue(m fit.Misfit) bool {
	return slices.Contains(keywordsOfChoice, m.Keyword)
}

var keywordsOfChoice = strings.Fields(`enum const minimum maximum exclusiveMinimum exclusiveMaximum multipleOf
	minLength maxLength minItems maxItems`)

func (d *correction) isMetBy(o callKeys) bool {
	switch {
	case d.mayBeBare && o.names == nil:
		return true
	case d.indexKeys == nil:
		return containsAll(d.names, o.names)
	}
	return containsAll(o.indexKeys, d.indexKeys)
}

func containsAll(all, some []indexKey) bool {
	return !slices.ContainsFunc(some, func(c indexKey) bool { return !slices.Contains(all, c) })
}

// corrects reports whether f is the original call with only what was at fault changed.
// The very same call corrects nothing: if it passes now, it met another contract.
func (f loggedCall) corrects(original loggedCall) bool {
	if original.correction == nil || f.call == 0 || f.call == original.call {
		return false
	}
	sameTool := f.tool == original.tool || original.correction.anyTool
	return sameTool && (f.succeeded || f.failed()) && original.correction.isMetBy(f.keys)
}
