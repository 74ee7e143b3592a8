package catalog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
)

var source = Source{List: "find_tools", Run: "run_tool", MaxTools: 1000}

func listWith(t *testing.T, finder string) *contract.Snapshot {
	t.Helper()
	list, err := contract.Parse([]byte(`[{"name":"run_tool","inputSchema":{}},{"name":"find_tools",` + finder + `}]`))
	if err != nil {
		t.Fatal(err)
	}
	return list
}

func answer(names []string, more map[string]any) json.RawMessage {
	var tools []any
	for _, name := range names {
		tools = append(tools, map[string]any{"name": name, "inputSchema": map[string]any{"type": "object"}})
	}
	body := map[string]any{"results": tools, "paging": more}
	return json.RawMessage(`{"content":[{"type":"text","text":` + jsonv.Compact(jsonv.Compact(body)) + `}]}`)
}

func namesOf(items []contract.Item) (names []string) {
	for _, item := range items {
		names = append(names, item.Name)
	}
	return names
}

// search matches any word of a query. If it ranks, a tool comes first for its own name.
func search(catalogue []string, most int, ranks bool) Caller {
	return func(_ *tool.Tool, arguments map[string]any) (json.RawMessage, error) {
		query := arguments["query"].(string)
		hits := slices.DeleteFunc(slices.Clone(catalogue), func(name string) bool {
			return !slices.ContainsFunc(strings.Split(query, "_"), func(word string) bool { return strings.Contains(name, word) })
		})
		if i := slices.Index(hits, query); ranks && i > 0 {
			hits[0], hits[i] = hits[i], hits[0]
		}
		return answer(hits[:min(most, len(hits))], nil), nil
	}
}

// Whatever the search, an expected tool that is there is found, or else reading fails.
func TestASearchThatFallsShortLosesNoTool(t *testing.T) {
	outcomes := map[string]int{}
	for seed := range uint64(200) {
		d := rand.New(rand.NewPCG(seed, 0))
		var expected, catalogue []string
		for _, verb := range []string{"get", "list", "purge", "sync"} {
			for _, noun := range []string{"bill", "card", "desk", "lane", "note", "team", "user", "zone"} {
				if d.IntN(3) > 0 {
					expected = append(expected, verb+"_"+noun)
					if d.IntN(10) > 0 {
						catalogue = append(catalogue, verb+"_"+noun)
					}
				}
			}
		}
		most := 2 + d.IntN(14)
		ranks := d.IntN(2) == 0
		limit := []string{"", `,"limit":{"maximum":` + strconv.Itoa(most) + `}`}[d.IntN(2)]
		list := listWith(t, `"inputSchema":{"required":["query"],"properties":{"query":{}`+limit+`}}`)
		items, err := Read(source, list, expected, search(catalogue, most, ranks))
		outcomes[fmt.Sprint(ranks, err == nil)]++
		if err == nil && !slices.Equal(namesOf(items), catalogue) || err != nil && ranks {
			t.Errorf("seed %d: of %q, got %q and %v", seed, catalogue, namesOf(items), err)
		}
	}
	if outcomes["false false"] == 0 || outcomes["false true"] == 0 {
		t.Errorf("searches that do not rank must both pass and fail: %v", outcomes)
	}
}

func TestAListIsPaged(t *testing.T) {
	catalogue := []string{"a", "b", "c"}
	pages := func(_ *tool.Tool, arguments map[string]any) (json.RawMessage, error) {
		i := slices.Index(catalogue, cmp.Or(jsonv.At[string](arguments, "cursor"), "a"))
		return answer(catalogue[i:i+1], map[string]any{"nextCursor": append(catalogue[1:], "")[i]}), nil
	}
	items, err := Read(source, listWith(t, `"inputSchema":{"properties":{"cursor":{}}}`), []string{"gone"}, pages)
	if !slices.Equal(namesOf(items), catalogue) || tool.New(items[0]).Dispatcher() != source.Run {
		t.Errorf("got %v and %v", items, err)
	}
	if _, err := Read(source, listWith(t, `"inputSchema":{}`), nil, pages); err == nil {
		t.Error("a part of a list passed for the whole")
	}
}

func TestWhatCannotBeRead(t *testing.T) {
	for _, c := range []struct{ finder, result, want string }{
		{`"inputSchema":{},"annotations":{"readOnlyHint":false}`, "", "was not called"},
		{`"inputSchema":{"required":["group"],"properties":{"group":{}}}`, "", "requires group"},
		{`"inputSchema":{}`, `{"isError":true,"content":[{"type":"text","text":"log in"}]}`, "log in"},
		{`"inputSchema":{}`, `{"content":[{"type":"text","text":"a, b and c"}]}`, "no further tool"},
	} {
		_, err := Read(source, listWith(t, c.finder), nil, func(*tool.Tool, map[string]any) (json.RawMessage, error) {
			return json.RawMessage(c.result), nil
		})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("want %q, got %v", c.want, err)
		}
	}
}
