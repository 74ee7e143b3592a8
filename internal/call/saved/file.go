// Package saved keeps calls beside a server's contracts, in calls.jsonl, and holds
// later lists to them. A saved call stands in for recorded ones, and has none of
// their private values.
package saved

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/atomicfile"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/stored"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/call/fit"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

const (
	fileName      = "calls.jsonl" // no contract can have this name, since theirs end in .json
	formatVersion = 1
)

// A File is one server's saved calls. It has a line with its formatVersion, and
// then a line for each call.
type File struct {
	Path string

	store   contract.Store
	server  string
	entries []entry
}

// An entry is one saved call.
type entry struct {
	tool      string
	arguments any
	fits      string // the label of the pin that accepted it when it was saved, if that did
	line      int
	text      string // the whole line, with any keys that this release does not know
}

// Load reads a server's saved calls. With no file, there are none.
func Load(store contract.Store, server string) (*File, error) {
	if err := contract.CheckName(server); err != nil {
		return nil, err
	}
	f := &File{Path: filepath.Join(store.Dir, server, fileName), store: store, server: server}
	data, err := stored.Read(store.FS, store.Dir, server, fileName)
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	}
	if err != nil {
		return nil, err
	}
	data, err = text.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	}
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if err := f.parseLine(strings.TrimSpace(string(line)), number); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", f.Path, number, err)
		}
	}
	return f, nil
}

func (f *File) parseLine(line string, number int) error {
	if line == "" {
		return nil
	}
	if text.IsConflictMarker(line) {
		return errors.New("has merge-conflict markers; keep the lines of both sides and delete the markers")
	}
	v, err := jsonv.Decode([]byte(line))
	if version := jsonv.At[json.Number](v, "formatVersion"); version != "" {
		return checkVersion(version)
	}
	name := jsonv.At[string](v, "tool")
	arguments := jsonv.At[map[string]any](v, "arguments")
	if err != nil || name == "" || arguments == nil {
		return errors.New(`is not a saved call; each is one line, as in {"tool":"search","arguments":{}}`)
	}
	f.entries = append(f.entries, entry{
		tool:      name,
		arguments: arguments,
		fits:      jsonv.At[string](v, "fits"),
		line:      number,
		text:      line,
	})
	return nil
}

func checkVersion(version json.Number) error {
	if jsonv.Equal(version, json.Number(strconv.Itoa(formatVersion))) {
		return nil
	}
	return stored.UnknownFormat(text.Clip(string(version), 20), formatVersion)
}

// Len returns the number of calls.
func (f *File) Len() int { return len(f.entries) }

// Lines returns the lines of the calls by the names of their tools. A call
// to one of the pin's dispatchers is also one to the tool that it runs.
func (f *File) Lines(pinned *contract.Snapshot) map[string][]int {
	if len(f.entries) == 0 {
		return nil
	}
	dispatchers := tool.DispatchersOf(tool.Index(pinned)...)
	lines := map[string][]int{}
	for _, e := range f.entries {
		lines[e.tool] = append(lines[e.tool], e.line)
		if inner, _ := dispatchers.Open(e.tool, e.arguments); inner != nil {
			lines[inner.Name] = append(lines[inner.Name], e.line)
		}
	}
	return lines
}

// To yields the arguments of each call to a tool, with its line. They must not be changed.
func (f *File) To(name string) iter.Seq2[int, map[string]any] {
	return func(yield func(int, map[string]any) bool) {
		for _, e := range f.entries {
			if e.tool == name && !yield(e.line, jsonv.At[map[string]any](e.arguments)) {
				return
			}
		}
	}
}

// write replaces the file. Lines are in order, so that the same calls give the same bytes.
func (f *File) write() error {
	slices.SortFunc(f.entries, func(a, b entry) int { return strings.Compare(a.text, b.text) })
	data := fmt.Appendf(nil, "{\"formatVersion\":%d}\n", formatVersion)
	for _, e := range f.entries {
		data = append(data, e.text+"\n"...)
	}
	return atomicfile.Write(f.Path, data)
}

// Contracts are the versions of a server that must judge a stand-in as they judge its call.
type Contracts struct {
	// Lists holds the tools that can be called directly, and WithCatalogs those that the Dispatchers can run.
	Lists, WithCatalogs fit.Lists
	Dispatchers         tool.Dispatchers
	// Pin indexes the list that is pinned now, and Label is its label.
	Pin   int
	Label string
}

// Kind returns text that is the same for the calls that one saved call can stand for: those to one tool, of one
// skeleton, in which each version finds the same misfits. That goes for the call inside a dispatcher's too.
func (cs Contracts) Kind(name string, arguments fit.Value) (string, error) {
	kind, err := kindIn(cs.Lists, name, arguments)
	inner, _ := cs.Dispatchers.Open(name, arguments.JSON)
	if inner == nil || err != nil {
		return kind, err
	}
	innerKind, err := kindIn(cs.WithCatalogs, inner.Name, fit.Inside(inner, 0))
	return kind + innerKind, err
}

func kindIn(lists fit.Lists, name string, arguments fit.Value) (string, error) {
	history := lists.History(name)
	judgement, err := arguments.Judgement(history)
	return fmt.Sprintf("%q %d %s", name, arguments.Skeleton(history), judgement), err
}

// A Tally says what Add did.
type Tally struct {
	Added int
	// Private counts the calls left out because only a recorded value could stand for them.
	Private int
}

// Add saves a stand-in for each call of a kind that the file lacks. calls gives
// tools' names with arguments, which Add overwrites. masker may be nil.
func (f *File) Add(calls iter.Seq2[string, fit.Value], contracts Contracts, masker *secret.Masker) (Tally, error) {
	lock, err := atomicfile.LockFolder(filepath.Dir(f.Path))
	if err != nil {
		return Tally{}, err
	}
	defer lock.Close()
	current, err := Load(f.store, f.server) // another process may have added calls
	if err != nil {
		return Tally{}, err
	}
	f.entries = current.entries

	kindOf := func(name string, arguments fit.Value) string {
		kind, _ := contracts.Kind(name, arguments) // scrub refuses a call that cannot be judged
		return kind
	}
	have := map[string]bool{}
	for _, e := range f.entries {
		have[kindOf(e.tool, fit.Value{JSON: e.arguments})] = true
	}
	var tally Tally
	for name, recorded := range calls {
		if have[kindOf(name, recorded)] {
			continue
		}
		e, ok := newEntry(name, recorded, contracts)
		if !ok || masker.Mask(e.text) != e.text {
			tally.Private++
			continue
		}
		if kind := kindOf(name, fit.Value{JSON: e.arguments}); !have[kind] {
			have[kind] = true
			f.entries = append(f.entries, e)
			tally.Added++
		}
	}
	if tally.Added == 0 {
		return tally, nil
	}
	return tally, f.write()
}

// newEntry returns the stand-in for a call, if it has one.
func newEntry(name string, recorded fit.Value, contracts Contracts) (entry, bool) {
	history := contracts.Lists.History(name)
	inner, _ := contracts.Dispatchers.Open(name, recorded.JSON)
	innerFits := true
	if inner != nil {
		innerHistory := contracts.WithCatalogs.History(inner.Name)
		innerStandIn, ok := scrub(fit.Inside(inner, 0), innerHistory)
		if !ok || !innerHistory.Listed() { // a name that no version has may be private
			return entry{}, false
		}
		inner.Arguments = innerStandIn.JSON
		innerFits = innerStandIn.Fits(innerHistory[contracts.Pin])
	}
	standIn, ok := scrubAround(inner, recorded, history)
	if !ok {
		return entry{}, false
	}
	e := entry{tool: name, arguments: standIn.JSON}
	line := map[string]any{"tool": name, "arguments": standIn.JSON}
	if innerFits && standIn.Fits(history[contracts.Pin]) {
		e.fits = contracts.Label
		line["fits"] = e.fits
	}
	e.text = jsonv.Compact(line)
	return e, true
}
