package schema

import (
	"encoding/json"
	"math/big"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// A Range is the numbers between two ends, both included.
type Range struct{ Least, Most *big.Rat }

// Has reports whether a number is in the range.
func (r Range) Has(n *big.Rat) bool { return n.Cmp(r.Least) >= 0 && n.Cmp(r.Most) <= 0 }

// integerSizes holds the formats that name a machine integer. schemars writes
// int and uint for those of the pointer's size.
var integerSizes = map[string]Range{
	"int8": signed(8), "int16": signed(16), "int32": signed(32), "int64": signed(64), "int128": signed(128),
	"uint8": unsigned(8), "uint16": unsigned(16), "uint32": unsigned(32), "uint64": unsigned(64), "uint128": unsigned(128),
	"int": signed(64), "uint": unsigned(64),
}

func unsigned(bits uint) Range {
	past := new(big.Int).Lsh(big.NewInt(1), bits)
	return Range{new(big.Rat), new(big.Rat).SetInt(past.Sub(past, big.NewInt(1)))}
}

func signed(bits uint) Range {
	most := unsigned(bits - 1).Most
	return Range{new(big.Rat).Sub(big.NewRat(-1, 1), most), most}
}

// IntegerSize returns the range that a format such as int32 gives a variant's
// integers. A bound outside that range shows that the format is not meant as one.
func (v Variant) IntegerSize() (size Range, ok bool) {
	for _, n := range v.Nodes {
		name, _ := n.Raw["format"].(string)
		size, ok = integerSizes[name]
		if ok {
			return size, v.NamesType("integer") && !v.Any(size.isExceededBy)
		}
	}
	return size, false
}

func (r Range) isExceededBy(n *Node) bool {
	return slices.ContainsFunc(n.innerBounds(), func(bound *big.Rat) bool { return !r.Has(bound) })
}

// innerBounds returns the bounds of n, with each exclusive one moved inward by 1.
func (n *Node) innerBounds() []*big.Rat {
	one := big.NewRat(1, 1)
	bounds := []*big.Rat{n.Minimum, n.Maximum}
	if n.ExclusiveMinimum != nil {
		bounds = append(bounds, new(big.Rat).Add(n.ExclusiveMinimum, one))
	}
	if n.ExclusiveMaximum != nil {
		bounds = append(bounds, new(big.Rat).Sub(n.ExclusiveMaximum, one))
	}
	return slices.DeleteFunc(bounds, func(bound *big.Rat) bool { return bound == nil })
}

// LostInteger returns an integer that the size of some sender holds, and that of no receiver.
// A side that names no size loses nothing: naming one only says what was always so.
func LostInteger(senders, receivers []Variant) (json.Number, bool) {
	var sizes []Range
	for _, v := range Allowing("number", receivers) {
		size, ok := v.IntegerSize()
		if !ok {
			return "", false
		}
		if !slices.Contains(sizes, size) {
			sizes = append(sizes, size)
		}
	}
	for _, v := range Allowing("number", senders) {
		for _, n := range v.edgesAround(sizes) {
			held := slices.ContainsFunc(sizes, func(size Range) bool { return size.Has(n) })
			if len(sizes) > 0 && !held && v.maySend(n) {
				return json.Number(n.RatString()), true
			}
		}
	}
	return "", false
}

// edgesAround returns the numbers just outside the sizes, then those that the variant names.
func (v Variant) edgesAround(sizes []Range) (edges []*big.Rat) {
	one := big.NewRat(1, 1)
	for _, size := range sizes {
		edges = append(edges, new(big.Rat).Add(size.Most, one), new(big.Rat).Sub(size.Least, one))
	}
	for _, n := range v.Nodes {
		edges = append(edges, n.innerBounds()...)
	}
	for _, value := range v.Listed() {
		if number, ok := value.(json.Number); ok {
			edges = append(edges, jsonv.Rat(number))
		}
	}
	return edges
}

// maySend reports whether a variant has a size, and an integer fits that, its bounds and its enums.
func (v Variant) maySend(n *big.Rat) bool {
	size, ok := v.IntegerSize()
	refuses := func(node *Node) bool {
		return !withinBounds(node, n) || node.Enum != nil && !jsonv.Contains(node.Enum, json.Number(n.RatString()))
	}
	return ok && n.IsInt() && size.Has(n) && !slices.ContainsFunc(v.Nodes, refuses)
}
