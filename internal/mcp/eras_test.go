package mcp

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

const (
	handshakeOnly = "[handshake]"
	statelessOnly = "[stateless]"
	bothEras      = "[handshake stateless]"
)

// pinOf returns a pin with an empty list of tools.
func pinOf(revision string, eras ...contract.Era) *contract.Snapshot {
	return &contract.Snapshot{Protocol: revision, Eras: eras, Tools: []contract.Item{}}
}

func pinOfBoth(revision string) *contract.Snapshot {
	return pinOf(revision, contract.Handshake, contract.Stateless)
}

// erasOf lists the tools, as a fetch does, and returns the eras or the failure.
func erasOf(t *testing.T, target Target) string {
	t.Helper()
	target.EveryEra = true
	s := connect(t, target)
	ctx := deadline(t, time.Minute)
	snapshot, err := s.Snapshot(ctx, false)
	if err != nil {
		t.Fatal(err)
	}
	if err := s.AddEras(ctx, snapshot); err != nil {
		return err.Error()
	}
	return fmt.Sprint(snapshot.Eras)
}

func TestErasOnStdio(t *testing.T) {
	for name, c := range map[string]struct {
		quirk  string
		pinned *contract.Snapshot
		want   string
		starts int
	}{
		"first pin, legacy":          {"none", nil, handshakeOnly, 1},
		"first pin, modern":          {"modern only", nil, statelessOnly, 2},
		"first pin, both":            {"both eras", nil, bothEras, 2},
		"exits on initialize":        {"exits on initialize", nil, statelessOnly, 2},
		"ignores initialize":         {"ignores initialize", nil, statelessOnly, 2},
		"pinning again finds an era": {"both eras", &contract.Snapshot{Protocol: NewestLegacy}, bothEras, 2},
		"pin without eras":           {"both eras", pinOf(modern), bothEras, 2},
		"stateless is new":           {"latching", pinOf(NewestLegacy, contract.Handshake), bothEras, 2},
		"handshake is new":           {"both eras", pinOf(modern, contract.Stateless), bothEras, 2},
		"still only handshake":       {"none", pinOf(NewestLegacy, contract.Handshake), handshakeOnly, 1},
		"still only stateless":       {"modern only", pinOf(modern, contract.Stateless), statelessOnly, 1},
		"still ignores initialize":   {"ignores initialize", pinOf(modern, contract.Stateless), statelessOnly, 1},
		"still exits on initialize":  {"exits on initialize", pinOf(modern, contract.Stateless), statelessOnly, 2},
		"still exits on the probe":   {"exits on probe", pinOf(NewestLegacy, contract.Handshake), handshakeOnly, 2},
		"pin of both":                {"both eras", pinOfBoth(modern), bothEras, 2},
		"legacy pin of both":         {"both eras", pinOfBoth(NewestLegacy), bothEras, 2},
		"held to its first era":      {"latching", pinOfBoth(modern), bothEras, 2},
		"handshake lost":             {"modern only", pinOfBoth(modern), statelessOnly, 2},
		"lost from a pin of no eras": {"modern only", pinOf(NewestLegacy), statelessOnly, 2},
		"stateless lost":             {"none", pinOfBoth(modern), handshakeOnly, 1},
		"stateless now ignored":      {"ignores probe", pinOfBoth(NewestLegacy), handshakeOnly, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			target := quirky(c.quirk).AsPinned(c.pinned)
			target.Env["STARTS"] = filepath.Join(t.TempDir(), "starts")
			if got := erasOf(t, target); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
			// A child that is slow to start may be started once more, so only the cheap cases are exact.
			starts, _ := os.ReadFile(target.Env["STARTS"])
			if len(starts) < c.starts || c.starts == 1 && len(starts) != c.starts {
				t.Errorf("%d starts, want %d", len(starts), c.starts)
			}
		})
	}
}

func TestErasOverHTTP(t *testing.T) {
	for kind, url := range sdkServers(t) {
		want := bothEras
		if kind == "stateful" || kind == "SSE" {
			want = handshakeOnly
		}
		for _, pinned := range []*contract.Snapshot{nil, pinOfBoth(modern), pinOfBoth(NewestLegacy)} {
			if got := erasOf(t, Target{URL: url}.AsPinned(pinned)); got != want {
				t.Errorf("%s, pinned as %v: got %s, want %s", kind, pinned.KnownEras(), got, want)
			}
		}
	}
}

func TestAnOutageIsNoLostEra(t *testing.T) {
	for code, want := range map[int]string{400: statelessOnly, 403: statelessOnly, 503: "trying the handshake era too"} {
		url := listen(t, handler(func(w http.ResponseWriter, r *http.Request, m gjson.Result) bool {
			return result("server/discover", discovered)(w, r, m) || status("initialize", code, "")(w, r, m)
		}))
		if got := erasOf(t, Target{URL: url}.AsPinned(pinOfBoth(modern))); !strings.HasPrefix(got, want) {
			t.Errorf("%d: got %s, want %s", code, got, want)
		}
	}
}

func TestTheUnpinnedEraCannotFailACheck(t *testing.T) {
	for _, code := range []int{400, 403, 503} {
		url := listen(t, handler(func(w http.ResponseWriter, r *http.Request, m gjson.Result) bool {
			return result("server/discover", discovered)(w, r, m) || status("initialize", code, "")(w, r, m)
		}))
		if got := erasOf(t, Target{URL: url}.AsPinned(pinOf(modern, contract.Stateless))); got != statelessOnly {
			t.Errorf("%d: got %s", code, got)
		}
	}
}

func TestEveryEraFindsOneThatThePinLacks(t *testing.T) {
	notes := Target{Command: testenv.Build(t, "./examples/notes")}
	if got := erasOf(t, notes.AsPinned(pinOf(NewestLegacy, contract.Handshake))); got != bothEras {
		t.Errorf("got %s", got)
	}
}

func TestDepartures(t *testing.T) {
	const opening = `{handshake initialize /result/serverInfo/version nothing }`
	for want, f := range map[string]fault{
		"{handshake  Content-Type wrong value } " + opening: nil,
		"tools/list /result/nextCursor null":                result("tools/list", `{"tools":[],"nextCursor":null}`),
		"tools/list /result/tools null":                     result("tools/list", `{"tools":null}`),
		"notifications/initialized status 200":              status(methodInitialized, 200, "null"),
		"server/discover status 403":                        status(MethodDiscover, 403, ""),
		"{stateless tools/list /result/ttlMs nothing }":     result(MethodDiscover, discovered),
		"{stateless tools/list /result/tools/b unlisted }": func(w http.ResponseWriter, r *http.Request, m gjson.Result) bool {
			isStateless := r.Header.Get(HeaderVersion) == modern
			return result(MethodDiscover, discovered)(w, r, m) || isStateless && result("", `{"tools":[{"name":"a"}]}`)(w, r, m)
		},
		"{stateless tools/list reply error": func(w http.ResponseWriter, r *http.Request, m gjson.Result) bool {
			isStateless := r.Header.Get(HeaderVersion) == modern
			return result(MethodDiscover, discovered)(w, r, m) || isStateless && status("", 400, "")(w, r, m)
		},
	} {
		target := Target{URL: listen(t, handler(f)), EveryEra: true}
		s := connect(t, target.AsPinned(pinOf(NewestLegacy, contract.Handshake)))
		snapshot := testenv.Must(s.Snapshot(t.Context(), false))
		if err := s.AddEras(t.Context(), snapshot); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(snapshot.Departures); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
		stored := testenv.Must(contract.Parse(snapshot.Bytes()))
		if !slices.EqualFunc(stored.Departures, snapshot.Departures, contract.Departure.Is) {
			t.Errorf("stored as %s", stored.Departures)
		}
	}
}

func TestLoneSurrogates(t *testing.T) {
	for text, want := range map[string]bool{
		`"\ud83d\ude00"`: false, `"\\ud83d"`: false, `"\u00e9\n"`: false,
		`"\ud83d"`: true, `"\ude00"`: true, `"\ud83d \ude00"`: true, `"\ud83d\n"`: true,
	} {
		if hasLoneSurrogate([]byte(text)) != want {
			t.Errorf("%s: want %t", text, want)
		}
	}
}

func TestOnlyTheFirstReplyIsJudged(t *testing.T) {
	log := newDepartureLog()
	log.noteRequest("1", "tools/list")
	const sound = `{"jsonrpc":"2.0","id":1,"result":{}}`
	for _, line := range []string{sound, "[" + sound + "]"} {
		log.noteText("", contract.InStdout, []byte(line), jsonrpc.Parse([]byte(line)))
	}
	if len(log.noted) > 0 {
		t.Errorf("noted %v", log.noted)
	}
}
