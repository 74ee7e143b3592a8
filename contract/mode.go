package contract

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// DefaultMode names a server as its entry starts it, beside its further modes.
const DefaultMode = "default"

// The keys under which a contract holds its modes. Each mode is a contract less what the file already has.
const (
	modesKey    = "modes"
	inheritsKey = "inherits" // the members, other than lists, that are as in the default mode
	sharesKey   = "shares"   // by list and name, the earlier mode that has the same entry
)

// A Mode is one way to start a server, and what it then offers.
type Mode struct {
	Name string
	*Snapshot
}

// eraMark stands between a mode's name and an era, in the name of that mode's OtherEra.
const eraMark = "@"

// SplitMode returns the config's mode that a name from AllModes stands for, and the era if it is that mode's other one.
func SplitMode(name string) (mode string, era Era) {
	mode, other, _ := strings.Cut(name, eraMark)
	return mode, Era(other)
}

// HasModes reports whether AllModes gives more than the snapshot itself.
func (s *Snapshot) HasModes() bool { return s != nil && (len(s.Modes) > 0 || s.OtherEra != nil) }

// AllModes returns the snapshot itself, and then its modes and other eras in order. None has any of its own.
func (s *Snapshot) AllModes() []Mode {
	var modes []Mode
	add := func(name string, alone Snapshot) {
		other := alone.OtherEra
		alone.Modes = nil
		alone.OtherEra = nil
		modes = append(modes, Mode{Name: name, Snapshot: &alone})
		if other != nil {
			modes = append(modes, Mode{Name: name + eraMark + string(EraOf(other.Protocol)), Snapshot: other})
		}
	}
	add(DefaultMode, *s)
	for name, mode := range s.Modes {
		add(name, *cmp.Or(mode, &Snapshot{}))
	}
	slices.SortFunc(modes[1:], func(a, b Mode) int { return cmp.Compare(a.Name, b.Name) })
	return modes
}

// Union returns the snapshot with every item that any of its modes has. Of items
// that share a name, it has the first mode's. Without modes, it returns the snapshot itself.
func (s *Snapshot) Union() *Snapshot {
	if !s.HasModes() {
		return s
	}
	modes := s.AllModes()
	union := modes[0].Snapshot
	for i, list := range union.Lists() {
		items := slices.Clone(*list.Items)
		for _, mode := range modes[1:] {
			known := valuesByName(items)
			for _, item := range *mode.Lists()[i].Items {
				if known[item.Name] == nil {
					items = append(items, item)
				}
			}
		}
		slices.SortStableFunc(items, func(a, b Item) int { return cmp.Compare(a.Name, b.Name) })
		*list.Items = items
	}
	return union
}

// Values returns the values of a list's entries by name. A faulty list may repeat a name.
func (l List) Values() map[string][]any { return valuesByName(*l.Items) }

func valuesByName(items []Item) map[string][]any {
	values := map[string][]any{}
	for _, item := range items {
		values[item.Name] = append(values[item.Name], item.Value)
	}
	return values
}

// A Place is a name in one list of one mode.
type Place struct{ Mode, List, Name string }

// Origins returns, for each place, the first mode that has the same entry there.
func (s *Snapshot) Origins() map[Place]string {
	type form struct {
		mode   string
		values []any
	}
	origins := map[Place]string{}
	forms := map[Place][]form{} // by list and name alone
	for _, mode := range s.AllModes() {
		for _, list := range mode.Lists() {
			for name, values := range list.Values() {
				key := Place{List: list.Key, Name: name}
				i := slices.IndexFunc(forms[key], func(f form) bool { return slices.EqualFunc(f.values, values, jsonv.Equal) })
				if i < 0 {
					i = len(forms[key])
					forms[key] = append(forms[key], form{mode: mode.Name, values: values})
				}
				origins[Place{Mode: mode.Name, List: list.Key, Name: name}] = forms[key][i].mode
			}
		}
	}
	return origins
}

// modeDocuments returns the snapshot's modes as a contract holds them, given the document of the default one.
func (s *Snapshot) modeDocuments(defaults map[string]any) map[string]any {
	origins := s.Origins()
	documents := map[string]any{}
	for _, mode := range s.AllModes()[1:] {
		own := *mode.Snapshot
		shares := map[string]any{}
		isList := map[string]bool{}
		for _, list := range own.Lists() {
			isList[list.Key] = true
			shared := map[string]any{}
			*list.Items = slices.DeleteFunc(slices.Clone(*list.Items), func(item Item) bool {
				origin := origins[Place{Mode: mode.Name, List: list.Key, Name: item.Name}]
				if origin != mode.Name {
					shared[item.Name] = origin
				}
				return origin != mode.Name
			})
			if len(shared) > 0 {
				shares[list.Key] = shared
			}
		}
		doc := own.document()
		inherits := []any{}
		for _, key := range jsonv.Keys(doc) {
			if !isList[key] && jsonv.Equal(doc[key], defaults[key]) {
				inherits = append(inherits, key)
				delete(doc, key)
			}
		}
		doc[inheritsKey] = inherits
		doc[sharesKey] = shares
		documents[mode.Name] = doc
	}
	return documents
}

// addModes reads the modes of a contract whose default one has been read.
func (p *parser) addModes(contract map[string]any) error {
	p.Modes = map[string]*Snapshot{}
	documents, isObject := contract[modesKey].(map[string]any)
	if !isObject && contract[modesKey] != nil {
		return fmt.Errorf("%q is not an object; restore the file or pin again", modesKey)
	}
	earlier := map[Place][]any{}
	remember := func(mode Mode) {
		for _, list := range mode.Lists() {
			for name, values := range list.Values() {
				earlier[Place{Mode: mode.Name, List: list.Key, Name: name}] = values
			}
		}
	}
	if len(documents) > 0 {
		remember(Mode{Name: DefaultMode, Snapshot: p.Snapshot})
	}
	for _, name := range jsonv.Keys(documents) {
		mode, err := p.readMode(jsonv.At[map[string]any](documents[name]), contract, earlier)
		if err = cmp.Or(p.addMode(name, mode), err); err != nil {
			return fmt.Errorf("the mode %q %w; restore the file or pin again", text.Clip(name, 80), err)
		}
		remember(Mode{Name: name, Snapshot: mode})
	}
	return nil
}

// addMode puts a mode where its name says. A mode's other era comes after the mode.
func (p *parser) addMode(name string, mode *Snapshot) error {
	switch owner, era := SplitMode(name); {
	case era != "" && owner == DefaultMode:
		p.OtherEra = mode
	case era != "" && p.Modes[owner] != nil:
		p.Modes[owner].OtherEra = mode
	default:
		p.Modes[name] = mode
		return CheckModeName(name)
	}
	return nil
}

func (p *parser) readMode(stored, defaults map[string]any, earlier map[Place][]any) (*Snapshot, error) {
	doc := map[string]any{}
	maps.Copy(doc, stored)
	for _, key := range jsonv.At[[]any](stored, inheritsKey) {
		doc[jsonv.At[string](key)] = defaults[jsonv.At[string](key)]
	}
	for list, shared := range jsonv.At[map[string]any](stored, sharesKey) {
		entries := slices.Clone(jsonv.At[[]any](doc[list]))
		for name, origin := range jsonv.At[map[string]any](shared) {
			values := earlier[Place{Mode: jsonv.At[string](origin), List: list, Name: name}]
			if values == nil {
				return nil, fmt.Errorf("shares %q with no earlier mode that has it", text.Clip(name, 80))
			}
			entries = append(entries, values...)
		}
		doc[list] = entries
	}
	mode := parser{Snapshot: &Snapshot{}, morePages: map[string]bool{}, maxEntries: p.maxEntries, isContract: true}
	if _, err := mode.addMembers(doc); err != nil {
		return nil, err
	}
	return mode.finish()
}

// CheckModeName returns an error that says what a mode's name lacks, or nil.
func CheckModeName(name string) error {
	if name == DefaultMode || Label(name) != name {
		return fmt.Errorf("needs a name of letters, digits, dots, dashes or underscores, other than %s", DefaultMode)
	}
	return nil
}
