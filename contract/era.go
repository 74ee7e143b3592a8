package contract

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

// An Era is a family of protocol revisions that open a conversation in the same
// way. A client of one era cannot use a server that answers only in the other.
type Era string

// The eras.
const (
	// Handshake is the revisions up to 2025-11-25, which open with initialize.
	Handshake Era = "handshake"
	// Stateless is the revisions from 2026-07-28, in which each request stands alone.
	Stateless Era = "stateless"
)

// ErasKey is the key of a snapshot's Eras in a contract file.
const ErasKey = "protocolEras"

const (
	lastHandshakeRevision  = "2025-11-25"
	firstStatelessRevision = "2026-07-28"
)

// EraOf returns the era of a protocol revision, such as "2025-11-25".
func EraOf(revision string) Era {
	if revision >= firstStatelessRevision {
		return Stateless
	}
	return Handshake
}

// KnownEras returns the eras in which the server is known to have answered. If
// the snapshot has no Eras, that is the era of the revision spoken, if any.
func (s *Snapshot) KnownEras() []Era {
	switch {
	case s == nil:
		return nil
	case s.Eras == nil && s.Protocol != "":
		return []Era{EraOf(s.Protocol)}
	}
	return s.Eras
}

// SetOtherEra keeps what the server offered in its other era, unless that is what the snapshot has.
func (s *Snapshot) SetOtherEra(other *Snapshot) {
	isSame := func(a, b Item) bool { return jsonv.Equal(a.Value, b.Value) }
	isSameList := func(a, b List) bool { return slices.EqualFunc(*a.Items, *b.Items, isSame) }
	if !slices.EqualFunc(s.Lists(), other.Lists(), isSameList) || !reflect.DeepEqual(s.Instructions, other.Instructions) {
		s.OtherEra = s.otherEraOffering(other)
	}
}

// otherEraOffering returns an OtherEra for s. It has only the lists and instructions of its own, since the rest
// differs between eras by the protocol's design.
func (s *Snapshot) otherEraOffering(offer *Snapshot) *Snapshot {
	other := Snapshot{Server: s.Server, Capabilities: s.Capabilities, Protocol: firstStatelessRevision}
	if EraOf(s.Protocol) == Stateless {
		other.Protocol = lastHandshakeRevision
	}
	return other.offering(offer)
}

// offering returns s with the lists and instructions of offer.
func (s Snapshot) offering(offer *Snapshot) *Snapshot {
	s.Instructions = offer.Instructions
	for i, list := range s.Lists() {
		*list.Items = *offer.Lists()[i].Items
	}
	return &s
}

// inEra returns what a client that prefers the era of a revision was offered.
func (s *Snapshot) inEra(revision string) *Snapshot {
	if s.OtherEra != nil && revision != "" && EraOf(s.OtherEra.Protocol) == EraOf(revision) {
		return s.OtherEra
	}
	return s
}

// AlignEras returns two snapshots in whose AllModes an era is on both sides or on neither, so that
// what each era offers is compared with what its clients had. Only a new mode's may stand alone.
func AlignEras(old, new *Snapshot) (alignedOld, alignedNew *Snapshot) {
	if old == nil || new == nil || !old.HasModes() && !new.HasModes() {
		return old, new
	}
	alignedOld = old.offering(old.inEra(new.Protocol))
	alignedOld.OtherEra = nil
	alignedNew = new.offering(new)
	if new.OtherEra != nil || old.OtherEra != nil && len(new.Eras) > 1 {
		alignedNew.OtherEra = new.otherEraOffering(cmp.Or(new.OtherEra, new))
		alignedOld.OtherEra = new.otherEraOffering(old.inEra(alignedNew.OtherEra.Protocol))
	}
	alignedOld.Modes = maps.Clone(old.Modes)
	alignedNew.Modes = maps.Clone(new.Modes)
	for name, mode := range new.Modes {
		if old.Modes[name] != nil {
			alignedOld.Modes[name], alignedNew.Modes[name] = AlignEras(old.Modes[name], mode)
		}
	}
	return alignedOld, alignedNew
}

// takeEras moves a list of eras from doc to the snapshot. Anything else under that key is left in doc.
func (s *Snapshot) takeEras(doc map[string]any) {
	var eras []Era
	for _, value := range jsonv.At[[]any](doc, ErasKey) {
		name, ok := value.(string)
		if !ok {
			return
		}
		eras = append(eras, Era(name))
	}
	if eras != nil {
		slices.Sort(eras)
		s.Eras = slices.Compact(eras)
		delete(doc, ErasKey)
	}
}

// eraValues returns the eras as a JSON array, sorted.
func eraValues(eras []Era) []any {
	values := []any{}
	for _, era := range slices.Sorted(slices.Values(eras)) {
		values = append(values, string(era))
	}
	return values
}
