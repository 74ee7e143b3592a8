//go:build interop

package live_test

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

// This file draws conversations for the reach test, and serves them. It shares no code with our client.

// A conversation is a sound server with faults put in.
type conversation struct {
	carrier              string // "stdio", "json" or "events"
	handshake, stateless bool   // the eras that it serves
	faults               []fault
}

// A fault changes some of the replies of one era.
type fault struct {
	stateless bool
	step      string // the key of a sound reply, "initialized", or "" for every reply
	name      string
	edit      func(message map[string]any) // nil if the fault is in the framing
	frame     func(r *response)
}

func (c conversation) String() string {
	s := fmt.Sprintf("%s, handshake %t, stateless %t", c.carrier, c.handshake, c.stateless)
	for _, f := range c.faults {
		s += fmt.Sprintf("; %s (stateless %t): %s", cmp.Or(f.step, "every reply"), f.stateless, f.name)
	}
	return s
}

// A response is what a server does about one message.
type response struct {
	before       []string // texts that go ahead of the message
	text         string   // the message; "" if there is none
	encode       func(whole string) string
	status       int
	header       http.Header
	eventStart   string
	eventEnd     string
	drop, hangUp bool
}

const (
	serverInfo = `{"name":"post","version":"1","title":"Post","description":"Parcels.","websiteUrl":"https://a.example",
		"icons":[{"src":"https://a.example/a.png","mimeType":"image/png","sizes":["any"],"theme":"dark"}]}`
	capabilities = `"tools":{"listChanged":false},"prompts":{"listChanged":false},"logging":{},"completions":{},
		"resources":{"subscribe":false,"listChanged":false},"experimental":{"a":{}},"extensions":{"a.example/b":{}}`
	tasks     = `"tasks":{"list":{},"cancel":{},"requests":{"tools":{"call":{}}}}`
	toolParts = `"description":"Does it.","title":"It","annotations":{"readOnlyHint":true},"_meta":{},
		"inputSchema":{"type":"object","properties":{"a":{"type":"string","description":"A."}},"required":["a"]}`
	soundTools = 2
)

// soundResults holds the result of each step.
var soundResults = map[string]string{
	"initialize": `{"protocolVersion":"2025-11-25","serverInfo":` + serverInfo + `,"instructions":"Post.","_meta":{},
		"capabilities":{` + capabilities + `,` + tasks + `}}`,
	"server/discover": `{"supportedVersions":["2026-07-28"],"instructions":"Post.","capabilities":{` + capabilities + `},
		"_meta":{"io.modelcontextprotocol/serverInfo":` + serverInfo + `}}`,
	"tools/list":               `{"tools":[{"name":"track",` + toolParts + `}],"nextCursor":"2","_meta":{}}`,
	"tools/list 2":             `{"tools":[{"name":"price",` + toolParts + `}]}`,
	"prompts/list":             `{"prompts":[{"name":"ship","description":"Ships."}],"_meta":{}}`,
	"resources/templates/list": `{"resourceTemplates":[]}`,
}

func decode(text string) any { return testenv.Must(jsonv.Decode([]byte(text))) }

// soundMessage returns the reply at a step, without its id. The step "probe" is the refusal of server/discover.
func soundMessage(step string, stateless bool) map[string]any {
	if soundResults[step] == "" {
		return map[string]any{"jsonrpc": "2.0", "error": decode(`{"code":-32601,"message":"Method not found"}`)}
	}
	result := decode(soundResults[step]).(map[string]any)
	if stateless {
		result["resultType"] = "complete"
		result["ttlMs"] = decode("0")
		result["cacheScope"] = "private"
	}
	return map[string]any{"jsonrpc": "2.0", "result": result}
}

// respond answers one message from a client.
func (c conversation) respond(request gjson.Result) *response {
	step := request.Get("method").Str
	stateless := c.stateless && strings.Contains(request.Get("params._meta").Raw, "2026-07-28")
	r := &response{status: http.StatusOK, header: http.Header{}, eventStart: "event: message\n", eventEnd: "\n\n"}
	switch {
	case step == "notifications/initialized":
		step = "initialized"
	case step == "server/discover" && !stateless:
		step = "probe"
	case !stateless && !c.handshake:
		step = "refused"
	case step == "tools/list" && request.Get("params.cursor").Exists():
		step = "tools/list 2"
	case step == "initialize":
		r.header.Set("Mcp-Session-Id", "first")
	}
	id := request.Get("id")
	isRequest := id.Exists() && step != ""
	faults := slices.DeleteFunc(slices.Clone(c.faults), func(f fault) bool {
		return f.stateless != stateless || f.step != step && (f.step != "" || !isRequest)
	})
	if isRequest {
		message := soundMessage(step, stateless)
		message["id"] = decode(id.Raw)
		for _, f := range faults {
			if f.edit != nil {
				f.edit(message)
			}
		}
		r.text = jsonv.Compact(message)
	} else {
		r.status = http.StatusAccepted
	}
	for _, f := range faults {
		if f.frame != nil {
			f.frame(r)
		}
	}
	return r
}

func (r *response) encoded(whole string) string {
	if r.encode == nil {
		return whole
	}
	return r.encode(whole)
}

func (c conversation) serveStdio(lines *bufio.Reader, out net.Conn) {
	for {
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		r := c.respond(gjson.Parse(line))
		if r.hangUp {
			return
		}
		if r.drop || r.text == "" {
			continue
		}
		whole := r.encoded(strings.Join(append(r.before, r.text), "\n") + "\n")
		_, _ = io.WriteString(out, whole)
	}
}

func (c conversation) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if request.Method != http.MethodPost {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	body, _ := io.ReadAll(request.Body)
	r := c.respond(gjson.ParseBytes(body))
	if r.hangUp {
		panic(http.ErrAbortHandler)
	}
	whole := r.text
	w.Header().Set("Content-Type", "application/json")
	if c.carrier == "events" && r.status/100 == 2 && gjson.GetBytes(body, "id").Exists() {
		w.Header().Set("Content-Type", "text/event-stream")
		whole = ""
		for _, text := range r.before {
			whole += "data: " + text + "\n\n"
		}
		whole += r.eventStart + "data: " + strings.ReplaceAll(r.text, "\n", "\ndata: ") + r.eventEnd
	}
	for name, values := range r.header {
		w.Header()[name] = values
	}
	w.WriteHeader(r.status)
	_, _ = io.WriteString(w, r.encoded(whole))
}

const oddValues = `[null,true,2,-1,1.5,"text","",[],["text"],[1],{},{"a":true}]`

// fieldFaults sets each field of a step's reply to each odd value, and takes it out.
func fieldFaults(step string, stateless bool) []fault {
	var paths [][]string
	sound := soundMessage(step, stateless)
	jsonv.Strings(sound, func(keys []string, _ string, isKey bool) {
		// What a schema says is for the reach test of package rules.
		if isKey && !slices.Contains(keys[:len(keys)-1], "properties") {
			paths = append(paths, slices.Clone(keys))
		}
	})
	if step == "tools/list 2" {
		paths = [][]string{{"result", "nextCursor"}, {"result", "_meta"}, {"result", "tools"}, {"result", "ttlMs"}}
	}
	paths = append(paths, []string{"error"}, []string{"result"}, []string{"extra"}, []string{"result", "extra"})
	slices.SortFunc(paths, slices.Compare)
	var faults []fault
	for _, keys := range slices.CompactFunc(paths, slices.Equal) {
		for _, value := range append(gjson.Parse(oddValues).Array(), gjson.Result{}) {
			name := jsonv.Pointer(keys...) + " = " + cmp.Or(value.Raw, "nothing")
			faults = append(faults, fault{stateless: stateless, step: step, name: name, edit: func(message map[string]any) {
				last := len(keys) - 1
				parent := jsonv.At[map[string]any](message, keys[:last]...)
				delete(parent, keys[last])
				if parent != nil && value.Exists() {
					parent[keys[last]] = decode(value.Raw)
				}
			}})
		}
	}
	return faults
}

func precededBy(text string) func(*response) {
	return func(r *response) { r.before = append(r.before, text) }
}

func replacing(old, new string) func(*response) {
	return func(r *response) { r.text = strings.Replace(r.text, old, new, 1) }
}

func withHeader(name, value string) func(*response) {
	return func(r *response) { r.header.Set(name, value) }
}

func answering(status int, body string) func(*response) {
	return func(r *response) { r.status, r.text = status, body }
}

func respellingID(format string) func(*response) {
	return func(r *response) {
		if id := gjson.Get(r.text, "id"); id.Type == gjson.Number {
			r.text = r.text[:id.Index] + fmt.Sprintf(format, id.Raw) + r.text[id.Index+len(id.Raw):]
		}
	}
}

func inUTF16(whole string) string {
	encoded := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(whole)) {
		encoded = append(encoded, byte(unit), byte(unit>>8))
	}
	return string(encoded)
}

const errorWithoutID = `{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"Invalid request"}}`

type framings map[string]func(*response)

var anyFraming = framings{
	"mark":          func(r *response) { r.encode = func(whole string) string { return "\ufeff" + whole } },
	"UTF-16":        func(r *response) { r.encode = inUTF16 },
	"CRLF":          func(r *response) { r.encode = strings.NewReplacer("\n", "\r\n").Replace },
	"batch":         func(r *response) { r.text = "[" + r.text + "]" },
	"padding":       func(r *response) { r.text = " " + r.text + " " },
	"id as string":  respellingID(`"%s"`),
	"id as float":   respellingID("%s.0"),
	"Latin-1":       replacing(`"description":"`, "\"description\":\"\xe9"),
	"cut emoji":     replacing(`"description":"`, `"description":"\ud83d`),
	"escaped emoji": replacing(`"description":"`, `"description":"\ud83d\ude00\\ud83d`),
}

// streamFraming is for carriers that can hold more than the reply.
var streamFraming = framings{
	"banner":                 precededBy("Listening"),
	"blank line":             precededBy(""),
	"JSON log":               precededBy(`{"level":"info","msg":"ready"}`),
	"error without id":       precededBy(errorWithoutID),
	"reply to nothing":       precededBy(`{"jsonrpc":"2.0","id":999,"result":{}}`),
	"notification":           precededBy(`{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":1}}`),
	"unknown notification":   precededBy(`{"jsonrpc":"2.0","method":"hello"}`),
	"notification of 1.0":    precededBy(`{"jsonrpc":"1.0","method":"hello"}`),
	"notification with null": precededBy(`{"jsonrpc":"2.0","method":"hello","params":null}`),
}

var carrierFraming = map[string]framings{
	"stdio": {
		"banner on the line": func(r *response) { r.text = "loading..." + r.text },
		"twice":              func(r *response) { r.before = append(r.before, r.text) },
	},
	"json": {
		"indented":   replacing(",", ",\n  "),
		"text/plain": withHeader("Content-Type", "text/plain"),
		"json-rpc":   withHeader("Content-Type", "application/json-rpc"),
		"charset":    withHeader("Content-Type", "application/json; charset=utf-8"),
		"capitals":   withHeader("Content-Type", "Application/JSON"),
	},
	"events": {
		"two lines":  replacing(",", ",\n"),
		"unnamed":    func(r *response) { r.eventStart = "" },
		"misnamed":   func(r *response) { r.eventStart = "event: reply\n" },
		"comment":    func(r *response) { r.eventStart = ": ping\n\nid: 1\n" },
		"one ending": func(r *response) { r.eventEnd = "\n" },
		"no ending":  func(r *response) { r.eventEnd = "" },
		"charset":    withHeader("Content-Type", "text/event-stream; charset=utf-8"),
	},
}

var httpFraming = framings{
	"201":         func(r *response) { r.status = http.StatusCreated },
	"202":         func(r *response) { r.status = http.StatusAccepted },
	"new session": withHeader("Mcp-Session-Id", "second"),
}

// failures returns the ways to answer a notification, or to fail the probe.
func (c conversation) failures(step string) framings {
	all := framings{}
	switch {
	case c.carrier == "stdio" && step == "probe":
		all["ignored"] = func(r *response) { r.drop = true }
		all["exits"] = func(r *response) { r.hangUp = true }
	case c.carrier == "stdio":
		all["error without id"] = answering(0, errorWithoutID)
		all["result without id"] = answering(0, `{"jsonrpc":"2.0","id":null,"result":{}}`)
		all["null"] = answering(0, "null")
	default:
		for _, status := range []int{200, 202, 204, 400, 401, 403, 404, 405, 500, 501} {
			for _, body := range []string{"", "null", "Accepted", errorWithoutID} {
				all[strconv.Itoa(status)+" "+body] = answering(status, body)
			}
		}
	}
	return all
}

// possibleFaults returns those of the fields, and those of the framing.
func (c conversation) possibleFaults() (inFields, inFraming []fault) {
	add := func(step string, stateless bool, all framings) {
		for _, name := range jsonv.Keys(all) {
			inFraming = append(inFraming, fault{stateless: stateless, step: step, name: name, frame: all[name]})
		}
	}
	addEra := func(stateless bool, steps ...string) {
		for _, step := range append(steps, "tools/list", "tools/list 2", "prompts/list") {
			inFields = append(inFields, fieldFaults(step, stateless)...)
		}
		for _, step := range append(steps, "tools/list", "") {
			add(step, stateless, anyFraming)
			add(step, stateless, carrierFraming[c.carrier])
			if c.carrier != "json" {
				add(step, stateless, streamFraming)
			}
			if c.carrier != "stdio" {
				add(step, stateless, httpFraming)
			}
		}
	}
	if c.stateless {
		addEra(true, "server/discover")
	}
	switch {
	case c.handshake && c.stateless:
		addEra(false, "initialize")
	case c.handshake:
		addEra(false, "initialize", "probe")
		add("probe", false, c.failures("probe"))
	}
	if c.handshake {
		add("initialized", false, c.failures("initialized"))
	}
	return inFields, inFraming
}

// soundServers returns one for each carrier and each choice of eras.
func soundServers() []conversation {
	var all []conversation
	for _, carrier := range []string{"stdio", "json", "events"} {
		all = append(all, conversation{carrier: carrier, handshake: true}, conversation{carrier: carrier, stateless: true},
			conversation{carrier: carrier, handshake: true, stateless: true})
	}
	return all
}

// drawConversations returns n different conversations, with one or two faults each.
func drawConversations(random *rand.Rand, n int) []conversation {
	servers := soundServers()
	choices := make([][2][]fault, len(servers))
	for i, c := range servers {
		choices[i][0], choices[i][1] = c.possibleFaults()
	}
	var drawn []conversation
	seen := map[string]bool{}
	for len(drawn) < n {
		i := random.IntN(len(servers))
		c := servers[i]
		for range 1 + random.IntN(4)/3 {
			faults := choices[i][random.IntN(5)/3]
			c.faults = append(c.faults, faults[random.IntN(len(faults))])
		}
		if !seen[c.String()] {
			seen[c.String()] = true
			drawn = append(drawn, c)
		}
	}
	return drawn
}
