// Package catalog reads the tools that a server does not list, but describes through one tool and runs through another.
package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/parallel"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/vocab"
)

// A Source says where a server keeps its catalogue.
type Source struct {
	List, Run string // the tool that returns definitions, and the one that runs them
	// Query names the parameter of List that takes words to search for. If it is "", one is looked for.
	Query string
	// Arguments go into every call of List.
	Arguments map[string]any
	// Gone names the tools that the user knows to be in the catalogue no longer.
	Gone []string
	// MaxTools bounds the catalogue.
	MaxTools int
}

// A Caller calls a tool, and returns its result. It must be safe for concurrent use.
type Caller func(t *tool.Tool, arguments map[string]any) (json.RawMessage, error)

// CallerOf returns the Caller that sends its calls as a session's CallTool does.
func CallerOf(
	ctx context.Context,
	send func(ctx context.Context, name string, arguments, inputSchema json.RawMessage) (json.RawMessage, error),
) Caller {
	return func(t *tool.Tool, arguments map[string]any) (json.RawMessage, error) {
		encoded, err := json.Marshal(arguments)
		if err != nil {
			return nil, err
		}
		return send(ctx, t.Name, encoded, json.RawMessage(jsonv.Compact(t.Raw(tool.Input))))
	}
}

const (
	maxCalls     = 2000
	callsAtOnce  = 4
	rankingTests = 5
)

// Read returns the catalogue's tools that the list lacks, each marked with its dispatcher.
// A list without the dispatcher has none.
//
// A search gives no whole list, so it is asked for every word of every name that is seen, and then for each
// of the expected names that has not turned up. If it cannot show that one of those is gone, Read fails.
func Read(source Source, list *contract.Snapshot, expected []string, call Caller) ([]contract.Item, error) {
	listed := tool.Index(list)[0]
	if listed[source.Run] == nil {
		return nil, nil
	}
	r, err := newReader(source, listed[source.List], call)
	if err != nil {
		return nil, err
	}
	if err := r.readAll(listed, expected); err != nil {
		return nil, err
	}
	var items []contract.Item
	for _, name := range jsonv.Keys(r.found) {
		if listed[name] == nil {
			items = append(items, r.item(name))
		}
	}
	if items == nil {
		return nil, fmt.Errorf("%s returned no further tool with a name and an inputSchema; check catalog.list", source.List)
	}
	return items, nil
}

// Find returns one tool as Read would, or the zero Item if the catalogue does not have it.
// It reads the whole catalogue only if a search for the name does not give that tool.
func Find(source Source, listed map[string]*tool.Tool, name string, call Caller) (contract.Item, error) {
	r, err := newReader(source, listed[source.List], call)
	if err == nil && r.Query != "" {
		err = r.ask(name)
	}
	if err == nil && r.found[name] == nil {
		err = r.readAll(listed, []string{name})
	}
	if err != nil || r.found[name] == nil {
		return contract.Item{}, err
	}
	return r.item(name), nil
}

// item returns a tool that has been found, marked with its dispatcher.
func (r *reader) item(name string) contract.Item {
	entry := maps.Clone(jsonv.At[map[string]any](r.found[name]))
	entry[contract.DispatcherKey] = r.Run
	return contract.Item{Name: name, Value: entry}
}

// A reader gathers one catalogue.
type reader struct {
	Source
	list   *tool.Tool
	call   Caller
	cursor string // the parameter that pages, or ""
	// pageSize is the most tools that one answer can hold, as declared or else as seen.
	pageSize   int
	isDeclared bool

	found   map[string]any      // definitions, by name
	answers map[string][]string // the names that each query returned, in order
}

var queryNames = vocab.Names{"query", "q", "search", "keywords", "keyword", "searchquery"}

func newReader(source Source, list *tool.Tool, call Caller) (*reader, error) {
	switch {
	case list == nil:
		return nil, fmt.Errorf("the server lists %s, but no tool %s; correct catalog.list", source.Run, source.List)
	case list.Denies(tool.ReadOnly):
		return nil, fmt.Errorf("%s says that it does not only read, so it was not called; correct catalog.list", source.List)
	}
	r := &reader{Source: source, list: list, call: call, found: map[string]any{}, answers: map[string][]string{}}
	r.Arguments = map[string]any{}
	maps.Copy(r.Arguments, source.Arguments)
	var lacking []string
	for _, name := range list.Parameters() {
		_, isGiven := r.Arguments[name]
		switch {
		case isGiven, name == source.Query:
		case r.Query == "" && queryNames.Has(name):
			r.Query = name
		case vocab.Cursor.Has(name) && !vocab.Page.Has(name) && !vocab.Offset.Has(name):
			r.cursor = name
		case vocab.PageSize.Has(name):
			r.askForMost(name)
		case r.requires(name):
			lacking = append(lacking, name)
		}
	}
	if lacking != nil {
		const format = "%s requires %s; give that under catalog.arguments or, if it is what to search for, as catalog.query"
		return nil, fmt.Errorf(format, source.List, text.List(lacking, 5))
	}
	return r, nil
}

func (r *reader) requires(name string) bool {
	return r.list.Schema(tool.Input) != nil && r.list.Schema(tool.Input).Partial().Top().Merged().Requires(name)
}

// askForMost sets a page size to its maximum, if it has one.
func (r *reader) askForMost(name string) {
	const ample = 1000 // generators write the largest integer for "no limit"
	most, _ := r.list.Schema(tool.Input).Partial().Top().Merged().Property(name).Merged().Keyword("maximum").(json.Number)
	size, err := most.Int64()
	if err != nil || size < 1 {
		return
	}
	r.Arguments[name] = min(size, ample)
	if size <= ample {
		r.pageSize = int(size)
		r.isDeclared = true
	}
}

// seeds start a search beside the words of the listed tools.
var seeds = []string{"get", "list", "search", "find", "create", "add", "update", "delete", "remove", "run"}

func (r *reader) readAll(listed map[string]*tool.Tool, expected []string) error {
	if !r.requires(r.Query) {
		if err := r.ask(""); err != nil || r.Query == "" {
			return err
		}
	}
	isMissing := func(name string) bool { return listed[name] == nil && r.found[name] == nil }
	missing := func() []string {
		return slices.DeleteFunc(slices.Clone(expected), func(name string) bool { return !isMissing(name) })
	}
	for {
		queries := r.unasked(wordsOf(slices.Concat(seeds, jsonv.Keys(listed), jsonv.Keys(r.found))))
		if len(queries) == 0 {
			queries = r.unasked(missing())
		}
		if len(queries) == 0 {
			return r.confirmGone(missing)
		}
		if err := r.ask(queries...); err != nil {
			return err
		}
	}
}

func wordsOf(names []string) (words []string) {
	for _, name := range names {
		words = append(words, text.Words(name)...)
	}
	return words
}

func (r *reader) unasked(queries []string) []string {
	slices.Sort(queries)
	return slices.DeleteFunc(slices.Compact(queries), func(query string) bool {
		_, isAsked := r.answers[query]
		return isAsked
	})
}

// confirmGone fails unless the search has shown that each missing tool is gone:
// the answer for its name had room for more, or the search puts a tool first for its own name.
func (r *reader) confirmGone(missing func() []string) error {
	isSettled := func(name string) bool {
		return len(r.answers[name]) < max(r.pageSize, 1) || slices.Contains(r.Gone, name)
	}
	if !slices.ContainsFunc(missing(), func(name string) bool { return !isSettled(name) }) {
		return nil
	}
	ranks, err := r.ranksByName()
	doubtful := slices.DeleteFunc(missing(), isSettled)
	if err != nil || ranks || len(doubtful) == 0 {
		return err
	}
	const format = "%s returns too many other tools to show whether it still has %s; if you know that it does not, " +
		"list that under catalog.gone"
	return fmt.Errorf(format, r.List, text.List(doubtful, 10))
}

// ranksByName searches for some tools from all over the catalogue, and reports whether each came first, before others.
func (r *reader) ranksByName() (bool, error) {
	names := jsonv.Keys(r.found)
	var tested []string
	for i := range min(rankingTests, len(names)) {
		tested = append(tested, names[len(names)-1-i*len(names)/min(rankingTests, len(names))])
	}
	if err := r.ask(r.unasked(slices.Clone(tested))...); err != nil {
		return false, err
	}
	comesFirst := 0
	hadCompany := false
	for _, name := range tested {
		if slices.Index(r.answers[name], name) == 0 {
			comesFirst++
		}
		hadCompany = hadCompany || len(r.answers[name]) > 1
	}
	return comesFirst == len(tested) && hadCompany, nil
}

// ask sends each query, and keeps what comes back. The query "" is a call without one.
func (r *reader) ask(queries ...string) error {
	if len(r.answers)+len(queries) > maxCalls {
		return fmt.Errorf("reading the catalogue takes over %d searches, which is the limit", maxCalls)
	}
	type answer struct {
		tools []contract.Item
		err   error
	}
	answers := parallel.MapN(callsAtOnce, queries, func(query string) (a answer) {
		a.tools, a.err = r.readPages(query)
		return a
	})
	for i, a := range answers {
		if a.err != nil {
			return fmt.Errorf("calling %s: %w", r.List, a.err)
		}
		r.answers[queries[i]] = nil
		for _, item := range a.tools {
			r.answers[queries[i]] = append(r.answers[queries[i]], item.Name)
			if r.found[item.Name] == nil {
				r.found[item.Name] = item.Value
			}
		}
		if !r.isDeclared {
			r.pageSize = max(r.pageSize, len(a.tools))
		}
	}
	if len(r.found) > r.MaxTools {
		return fmt.Errorf("the catalogue is over the limit of %d tools; raise --max-tools", r.MaxTools)
	}
	return nil
}

// readPages returns the tools of every page of one query.
func (r *reader) readPages(query string) ([]contract.Item, error) {
	arguments := maps.Clone(r.Arguments)
	if query != "" {
		arguments[r.Query] = query
	}
	var tools []contract.Item
	for range maxCalls {
		result, err := r.call(r.list, arguments)
		if err != nil {
			return nil, err
		}
		p, err := readPage(result)
		tools = append(tools, p.tools...)
		switch {
		case err != nil, p.next == "" && !p.hasMore:
			return tools, err
		case p.next != "" && r.cursor != "" && p.next != arguments[r.cursor] && len(tools) <= r.MaxTools:
			arguments[r.cursor] = p.next
		case r.Query != "": // other searches will find the rest
			return tools, nil
		default:
			const advice = "raise its page size under catalog.arguments"
			return nil, errors.New("its answer is only a part, and the next cannot be asked for; " + advice)
		}
	}
	return nil, fmt.Errorf("its pages go on past %d, which is the limit", maxCalls)
}
