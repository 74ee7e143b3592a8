package diff

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema"
	"github.com/mcpdrift/mcpdrift/internal/schema/subset"
)

// A restater turns the prover's breaks, which speak of a sender and a receiver,
// into changes, which speak of old and new.
type restater struct {
	comparison
	kind Kind // Broken for breaks, Relaxed for gains
	// enums holds the receivers' values, since a union of constants is costly to gather for each break.
	enums    map[*schema.Node]any
	variants map[*schema.Node][]schema.Variant
}

// restate returns a change for each different break or gain.
func (c comparison) restate(breaks []subset.Break, kind Kind) []fact {
	r := restater{comparison: c, kind: kind, enums: map[*schema.Node]any{}, variants: map[*schema.Node][]schema.Variant{}}
	var changes []fact
	indexes := map[string]int{}
	for _, b := range breaks {
		if r.leavesOut(b) {
			continue
		}
		sent, received := r.keywordValues(b)
		change := r.change(b, sent, received)
		// Different demands can read the same. Only breaks are kept apart by their branch and condition.
		key := string(change.Kind) + change.Path + "\x00" + change.Keyword + strconv.FormatBool(change.OtherType)
		if kind == Broken && change.Kind != Filled {
			key += b.Trail.String()
		}
		if kind == Broken && change.Conditional {
			key += change.Origin
		}
		if change.Keyword != "enum" && change.Kind != Undecided {
			key += jsonv.Key(received)
		}
		if i, again := indexes[key]; again {
			changes[i].Values = append(changes[i].Values, change.Values...)
			changes[i].trail = changes[i].trail.Shared(b.Trail)
			changes[i].Fingerprint = cmp.Or(changes[i].Fingerprint, change.Fingerprint)
			continue
		}
		indexes[key] = len(changes)
		changes = append(changes, fact{Change: change, trail: b.Trail})
	}
	for i := range changes {
		changes[i].Values = jsonv.Unique(changes[i].Values)
	}
	return changes
}

// newSends reports whether the new schema was the prover's sender.
func (r restater) newSends() bool { return r.isOutput() == (r.kind == Broken) }

// leavesOut reports whether a break is no fact worth stating: a gain that is not
// sure, or what follows from an invalid keyword, which the rules report as a defect.
func (r restater) leavesOut(b subset.Break) bool {
	if r.kind == Relaxed {
		return b.Undecided != "" || senderIsFaulty(b)
	}
	return r.newSends() && senderIsFaulty(b)
}

func senderIsFaulty(b subset.Break) bool {
	return slices.ContainsFunc(b.From.Nodes, func(n *schema.Node) bool { return n.Faulty })
}

// keywordValues returns what the sender and the receiver say for the break's keyword.
func (r restater) keywordValues(b subset.Break) (sent, received any) {
	receiver := []*schema.Node{b.To}
	switch b.Keyword {
	case "type":
		return typesOf(b.From.Nodes), typesOf(receiver)
	case "enum":
		if r.enums[b.To] == nil {
			r.enums[b.To] = keywordOf(receiver, "enum")
		}
		return keywordOf(b.From.Nodes, "enum"), r.enums[b.To]
	case "anyOf", "oneOf", "overlap":
		return nil, nil
	case "required":
		if b.From.Declares(b.Name) {
			return false, true
		}
		return nil, true
	}
	return keywordOf(b.From.Nodes, b.Keyword), b.To.Raw[b.Keyword]
}

func (r restater) change(b subset.Break, sent, received any) Change {
	path := r.root.Join(b.Path...)
	if senderIsFaulty(b) { // the old schema allowed too much only because it was invalid here
		return Change{Kind: Filled, Path: string(path)}
	}
	if b.Name != "" {
		path = path.Property(b.Name)
	}
	change := Change{Kind: r.kind, Path: string(path), Keyword: b.Keyword, Conditional: b.Conditional, Origin: b.To.Path}
	change.OtherType = b.OtherType
	r.describePlace(&change, b)
	if keywordOf(b.From.Nodes, "enum") != nil {
		change.Values = b.Values
	}
	switch {
	case b.Undecided != "":
		change.Kind = Undecided
		change.Reason = b.Undecided
		change.Old = keywordOf(b.From.Nodes, b.Keyword)
		change.New = b.To.Raw
		if r.mayHideEdits(b) {
			change.Fingerprint = r.new.Fingerprint()
		}
	case r.newSends():
		change.Old = received
		change.New = sent
	default:
		change.Old = sent
		change.New = received
	}
	switch {
	case change.Kind != Broken:
	case b.CatchAll:
		change.Kind = Absorbed
	case b.Keyword == "required" && r.isAlwaysSent(b.From.Property(b.Name)):
		change.Kind = Defaulted
	case r.exact:
		change.Witness = &Witness{Output: r.isOutput(), Value: b.Witness}
	}
	return change
}

// mayHideEdits reports whether the new schema could be edited further, and an
// undecided break still have the same keyword and values.
func (r restater) mayHideEdits(b subset.Break) bool {
	if !r.isOutput() {
		// The change holds the text of the receiving subschema, though not what that refers to.
		refers := slices.ContainsFunc(b.To.Reach(), func(n *schema.Node) bool { return n.Refs != nil })
		return b.To != r.new.Root && (b.CutShort || refers)
	}
	// The change holds the sender's value of the keyword, if it has one.
	switch keywordOf(b.From.Nodes, b.Keyword).(type) {
	case string, json.Number:
		return b.CutShort
	}
	return true
}

// keywordOf returns the first value that the nodes give a keyword. A const, or a
// union of constants, counts as an enum.
func keywordOf(nodes []*schema.Node, keyword string) any {
	for _, n := range nodes {
		if keyword == "enum" && n.Constants() != nil {
			return n.Constants()
		}
		if v, ok := n.Raw[keyword]; ok {
			return v
		}
	}
	return nil
}

// typesOf returns the names in the innermost type keyword of each variant, as a
// JSON array, or nil if there are none.
func typesOf(nodes []*schema.Node) any {
	var names []any
	for _, v := range schema.At(nodes...).Variants() {
		for _, name := range innermostTypes(v) {
			if !slices.Contains(names, any(name)) {
				names = append(names, name)
			}
		}
	}
	if names == nil {
		return nil
	}
	return names
}

func innermostTypes(v schema.Variant) []string {
	for _, n := range slices.Backward(v.Nodes) {
		if n.Types != nil {
			return n.Types
		}
	}
	return nil
}

// describePlace adds what is needed to word a break truly when its place has several alternatives.
func (r restater) describePlace(change *Change, b subset.Break) {
	if b.Name != "" || len(b.Values) == 0 {
		return
	}
	change.Examples = b.Values
	sent := r.variantsAt(b.Sent)
	received := r.variantsAt(b.Received)
	change.OldTypes = allowedTypes(sent)
	change.NewTypes = allowedTypes(received)
	if r.newSends() {
		change.OldTypes, change.NewTypes = change.NewTypes, change.OldTypes
	}
	jsonType := jsonv.Type(b.Values[0])
	hasChoice := func(variants []schema.Variant) bool {
		return len(except(variants, func(v schema.Variant) bool { return !v.Holds(jsonType) })) > 1
	}
	// The branches of objects and arrays have names, which say as much.
	isScalar := jsonType != "object" && jsonType != "array"
	change.Alternative = isScalar && (hasChoice(sent) || hasChoice(received))
	if b.Keyword == "enum" { // values of another type did not come or go with the enum
		isOfType := func(value any) bool { return b.From.Holds(jsonv.Type(value)) }
		change.Alternative = change.Alternative || !slices.ContainsFunc(jsonv.At[[]any](r.enums[b.To]), isOfType)
	}
}

// variantsAt remembers the variants of a place, since each of its branches can break.
func (r restater) variantsAt(p schema.Place) []schema.Variant {
	if len(p.Nodes) != 1 {
		return p.Variants()
	}
	if r.variants[p.Nodes[0]] == nil {
		r.variants[p.Nodes[0]] = p.Variants()
	}
	return r.variants[p.Nodes[0]]
}

// allowedTypes names the types that the variants allow, or returns nil if one allows any.
func allowedTypes(variants []schema.Variant) []string {
	if len(variants) == 0 {
		return nil
	}
	names := []string{}
	for _, v := range variants {
		if slices.ContainsFunc(v.Nodes, func(n *schema.Node) bool { return n.Enum != nil && len(n.Enum) == 0 }) {
			continue
		}
		own := innermostTypes(v)
		if own == nil {
			for _, value := range v.Listed() {
				own = append(own, jsonv.Type(value))
			}
		}
		if own == nil {
			return nil
		}
		for _, name := range own {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
