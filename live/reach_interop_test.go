//go:build interop

package live_test

import (
	"bufio"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
	"github.com/mcpdrift/mcpdrift/live"
	"github.com/mcpdrift/mcpdrift/rules"
)

var (
	conversations = flag.Int("conversations", 250, "how many conversations to hold against the SDKs' clients")
	seed          = flag.Uint64("seed", 1, "of those conversations")
)

// A client that drops a reply waits for ever. Its time is counted in ticks, each of
// which it has to be awake for, so that a busy machine does not look like that.
const (
	tick      = 100 * time.Millisecond
	patience  = 30 // ticks
	atOneTime = 24 // conversations
)

// A job asks a client to load a server's lists.
type job struct {
	ID      int64    `json:"id"`
	SetUp   string   `json:"setUp"`
	URL     string   `json:"url,omitempty"`
	Command []string `json:"command,omitempty"`
	Ticks   int      `json:"ticks"`
	TickMs  int64    `json:"tickMs"`
}

type outcome struct {
	ID    int64
	Tools int
	Error string
}

func (o outcome) refused() bool { return o.Error != "" || o.Tools < soundTools }

func (j job) context() (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		for i := 0; i < j.Ticks && ctx.Err() == nil; i++ {
			time.Sleep(tick)
		}
	}()
	return ctx, cancel
}

// startClients starts a program that takes jobs, and returns the function that gives it one.
func startClients(t *testing.T, cmd *exec.Cmd) func(job) outcome {
	cmd.Stderr = os.Stderr
	jobs := testenv.Must(cmd.StdinPipe())
	outcomes := json.NewDecoder(testenv.Must(cmd.StdoutPipe()))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	var waiting sync.Map
	var lastID atomic.Int64
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for o := (outcome{}); outcomes.Decode(&o) == nil; o = (outcome{}) {
			done, _ := waiting.LoadAndDelete(o.ID)
			done.(chan outcome) <- o
		}
	}()
	return func(j job) outcome {
		j.ID = lastID.Add(1)
		done := make(chan outcome, 1)
		waiting.Store(j.ID, done)
		_, _ = jobs.Write(append(testenv.Must(json.Marshal(j)), '\n'))
		select {
		case o := <-done:
			return o
		case <-ended:
			panic(cmd.String() + " has ended")
		}
	}
}

func loadWithGo(j job) outcome {
	ctx, cancel := j.context()
	defer cancel()
	var transport sdk.Transport = &sdk.StreamableClientTransport{Endpoint: j.URL}
	if j.URL == "" {
		transport = &sdk.CommandTransport{Command: exec.CommandContext(ctx, j.Command[0], j.Command[1:]...)}
	}
	revision := strings.TrimPrefix(j.SetUp, "auto")
	client := sdk.NewClient(&sdk.Implementation{Name: "reach", Version: "1"}, nil)
	session, err := client.Connect(ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		return outcome{Error: err.Error()}
	}
	defer session.Close()
	if revision != "" && session.InitializeResult().ProtocolVersion != revision {
		return outcome{Error: "fell back to another revision"}
	}
	var o outcome
	for _, err := range session.Tools(ctx, nil) {
		if err != nil {
			return outcome{Error: err.Error()}
		}
		o.Tools++
	}
	if declared := session.InitializeResult().Capabilities; declared != nil && declared.Prompts != nil {
		if _, err := session.ListPrompts(ctx, nil); err != nil {
			o.Error = err.Error()
		}
	}
	return o
}

// A client is an SDK's, set up in one way.
type client struct {
	name  string // as a finding has it
	setUp string
	load  func(job) outcome
	era   contract.Era // the only one that it speaks, if any
}

func startAllClients(t *testing.T) []client {
	node := exec.Command("node", "testdata/clients.cjs")
	node.Env = append(os.Environ(), "NODE_PATH="+
		filepath.Join(testenv.NPM(t, "@modelcontextprotocol/sdk@1.32.3"), "node_modules")+string(filepath.ListSeparator)+
		filepath.Join(testenv.NPM(t, "@modelcontextprotocol/client@2.6.0"), "node_modules"))
	typeScript := startClients(t, node)
	python := startClients(t, exec.Command(testenv.Python(t, testenv.PythonSDK), "testdata/clients.py"))
	return []client{
		{"the TypeScript SDK", "default1", typeScript, contract.Handshake},
		{"the TypeScript SDK 2", "default2", typeScript, contract.Handshake},
		{"the TypeScript SDK 2", "stateless", typeScript, contract.Stateless},
		{"the TypeScript SDK 2", "auto", typeScript, ""},
		{"the Python SDK", "", python, contract.Handshake},
		{"the Go SDK", "2025-11-25", loadWithGo, contract.Handshake},
		{"the Go SDK", "2026-07-28", loadWithGo, contract.Stateless},
		{"the Go SDK", "auto", loadWithGo, ""},
	}
}

// suits reports whether a client is worth trying on a server. Where there is one era, a client
// that finds the era out stands for the same SDK's client of that era.
func (c client) suits(server conversation) bool {
	switch {
	case server.handshake && server.stateless || c.era == "":
		return true
	case c.name == "the TypeScript SDK 2" || c.name == "the Go SDK":
		return false
	}
	return server.handshake
}

// A stage serves conversations, each by its index.
type stage struct {
	all                  []conversation
	url, address, bridge string
}

func newStage(t *testing.T, all []conversation) *stage {
	at := func(index string) conversation { return all[testenv.Must(strconv.Atoi(index))] }
	overHTTP := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		at(r.URL.Path[1:]).ServeHTTP(w, r)
	}))
	t.Cleanup(overHTTP.Close)
	bridges := testenv.Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { bridges.Close() })
	go func() {
		for {
			conn, err := bridges.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				lines := bufio.NewReader(conn)
				if index, err := lines.ReadString('\n'); err == nil {
					at(strings.TrimSpace(index)).serveStdio(lines, conn)
				}
			}()
		}
	}()
	return &stage{all, overHTTP.URL, bridges.Addr().String(), testenv.Build(t, "./live/testdata/bridge")}
}

func (s *stage) job(i, ticks int) job {
	j := job{Ticks: ticks, TickMs: tick.Milliseconds(), URL: s.url + "/" + strconv.Itoa(i)}
	if s.all[i].carrier == "stdio" {
		j.URL = ""
		j.Command = []string{s.bridge, s.address, strconv.Itoa(i)}
	}
	return j
}

func fetch(j job, pinned *contract.Snapshot) (*contract.Snapshot, error) {
	j.Ticks *= 3 // for our retries, and our wait for an ignored probe
	ctx, cancel := j.context()
	defer cancel()
	server := live.Server{URL: j.URL, Pinned: pinned}
	if j.URL == "" {
		server.Command, server.Args = j.Command[0], j.Command[1:]
	}
	return live.Fetch(ctx, server)
}

// A trial is what a check and the clients make of one conversation.
type trial struct {
	unreadable bool     // the check could not read the server, and so fails
	breaking   []string // its findings
	refusers   []string
	log        strings.Builder
}

func runTrial(c conversation, j job, pinned *contract.Snapshot, clients []client) *trial {
	outcomes := make([]*outcome, len(clients))
	var loading sync.WaitGroup
	for i, client := range clients {
		if client.suits(c) {
			own := j
			own.SetUp = client.setUp
			loading.Go(func() { outcomes[i] = new(client.load(own)) })
		}
	}
	t := &trial{}
	fmt.Fprintf(&t.log, "%s; pinned in %s", c, pinned.Eras)
	eras := pinned.Eras
	if current, err := fetch(j, pinned); err != nil {
		t.unreadable = true
		fmt.Fprintf(&t.log, "\n  we fail: %.150q", err)
	} else {
		eras = slices.Concat(eras, current.Eras)
		fmt.Fprintf(&t.log, "\n  departures: %q", current.Departures)
		for _, f := range rules.Check(pinned, current, rules.Policy{}).Breaking() {
			t.breaking = append(t.breaking, f.Message)
			fmt.Fprintf(&t.log, "\n  %s: %s", f.Rule, f.Message)
		}
	}
	loading.Wait()
	for i, o := range outcomes {
		// An era that is not pinned, and does not open, was never there for its clients.
		isServed := clients[i].era == "" || slices.Contains(eras, clients[i].era) || t.unreadable
		if o != nil && o.refused() && isServed {
			t.refusers = append(t.refusers, clients[i].name)
			fmt.Fprintf(&t.log, "\n  %s (%s) gets %d tools: %.150q", clients[i].name, clients[i].setUp, o.Tools, o.Error)
		}
	}
	return t
}

func (t *trial) blames(client string) bool {
	return slices.ContainsFunc(t.breaking, func(message string) bool { return strings.Contains(message, client) })
}

// disagreement is "" if the check is right. Of two faults one may hide the other from a client,
// so the client that a finding names is held to it only where there is one fault.
func (t *trial) disagreement(c conversation) string {
	if len(t.refusers) > 0 && !t.unreadable && len(t.breaking) == 0 {
		return "passes, though a client refuses it"
	}
	if len(t.refusers) == 0 && t.blames(" SDK") {
		return "blames a client, though all load it"
	}
	for _, name := range []string{"the TypeScript SDK", "the TypeScript SDK 2", "the Python SDK", "the Go SDK"} {
		refuses := slices.ContainsFunc(t.refusers, func(refuser string) bool { return strings.HasPrefix(refuser, name) })
		if len(c.faults) == 1 && t.blames(name) && !refuses {
			return "blames " + name + ", which loads it"
		}
	}
	return ""
}

func TestReachOfWholeConversations(t *testing.T) {
	clients := startAllClients(t)
	sound := soundServers()
	s := newStage(t, append(sound, drawConversations(rand.New(rand.NewPCG(*seed, 2)), *conversations)...))
	var pins []*contract.Snapshot
	for i, c := range sound {
		pins = append(pins, testenv.Must(fetch(s.job(i, 20*patience), nil)))
		if trial := runTrial(c, s.job(i, 20*patience), pins[i], clients); trial.refusers != nil || trial.breaking != nil {
			t.Fatalf("a sound server fails: %s", &trial.log)
		}
	}
	// A server of both eras is held to a pin of both, or of either: the other era is then new.
	pinFor := func(i int) *contract.Snapshot {
		c := s.all[i]
		if c.handshake && c.stateless {
			return pins[i%3]
		}
		return pins[slices.IndexFunc(sound, func(o conversation) bool { return o.handshake == c.handshake })]
	}

	var next, held, refused, unreadable atomic.Int64
	next.Store(int64(len(sound)))
	var trying sync.WaitGroup
	for range atOneTime {
		trying.Go(func() {
			for i := int(next.Add(1) - 1); i < len(s.all); i = int(next.Add(1) - 1) {
				trial := runTrial(s.all[i], s.job(i, patience), pinFor(i), clients)
				if trial.disagreement(s.all[i]) != "" || trial.unreadable && trial.refusers == nil {
					trial = runTrial(s.all[i], s.job(i, 4*patience), pinFor(i), clients) // one may have been only slow
				}
				if wrong := trial.disagreement(s.all[i]); wrong != "" {
					t.Errorf("the check %s: %s", wrong, &trial.log)
				}
				if trial.refusers != nil {
					refused.Add(1)
				} else if trial.unreadable {
					unreadable.Add(1)
				}
				if n := held.Add(1); n%1000 == 0 || n == int64(*conversations) {
					t.Logf("of %d conversations a client refuses %d; of the rest, we cannot read %d",
						n, refused.Load(), unreadable.Load())
				}
			}
		})
	}
	trying.Wait()
	if n := int(refused.Load()); n < *conversations/5 || n > *conversations*9/10 {
		t.Error("the conversations lean too far to one side to test both")
	}
}
