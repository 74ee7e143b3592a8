package serve

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
	"github.com/mcpdrift/mcpdrift/internal/mcp/catalog"
	"github.com/mcpdrift/mcpdrift/rules"
)

func TestLiveSearchesOnlyForTheToolThatADispatcherRuns(t *testing.T) {
	const (
		runs     = `"inputSchema":{"type":"object","properties":{"tool":{"type":"string"},"args":{"type":"object"}}}`
		searches = `"inputSchema":{"type":"object","properties":{"query":{"type":"string"}},"required":["query"]}`
	)
	withCatalog := func(pin *Pin, live *Live) {
		snapshot := testenv.Must(contract.Parse([]byte(`[{"name":"run",` + runs + `},{"name":"find",` + searches + `}]`)))
		for _, name := range []string{"same", "changed", "unused"} {
			entry := fmt.Sprintf(`{"name":%q,%q:"run",%s}`, name, contract.DispatcherKey, takesID)
			snapshot.AddCatalog([]contract.Item{{Name: name, Value: testenv.Must(jsonv.DecodeString(entry))}})
		}
		lists := tool.Index(snapshot.Listed(), snapshot)
		*pin = Pin{Name: "s", Snapshot: snapshot.Listed(), Tools: lists[0], WithCatalog: lists[1]}
		pin.Dispatchers = tool.DispatchersOf(lists[1])
		live.Catalog = &catalog.Source{List: "find", Run: "run", MaxTools: 10}
	}
	for _, isStateless := range []bool{false, true} {
		v := newVendor(t, isStateless)
		v.set("run", runs)
		var strayQueries atomic.Int64
		finder := &sdk.Tool{Name: "find", InputSchema: json.RawMessage(strings.TrimPrefix(searches, `"inputSchema":`))}
		v.AddTool(finder, func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			name := gjson.GetBytes(r.Params.Arguments, "query").Str
			fields := map[string]string{"same": takesID, "changed": needsID}[name]
			if fields == "" {
				strayQueries.Add(1)
			}
			found := fmt.Sprintf(`[{"name":%q,%s}]`, name, fields)
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: found}}}, nil
		})
		a := newAgent(t, v.url, rules.Policy{}, Options{Stderr: io.Discard}, withCatalog)
		for name, want := range map[string]string{"same": "<nil>", "changed": "input-required-added", "get": "not pinned"} {
			_, err := a.CallTool(t.Context(), &sdk.CallToolParams{Name: "run", Arguments: object{"tool": name}})
			if !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("stateless %t: %s gives %v, want %s", isStateless, name, err, want)
			}
		}
		if v.calls.Load() != 1 || strayQueries.Load() != 0 {
			t.Errorf("stateless %t: %d calls and %d other searches", isStateless, v.calls.Load(), strayQueries.Load())
		}
	}
}
