package mcp

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonrpc"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/mcp/form"
)

// Our client reads on where others stop, so that a diff can still be shown. This
// file notes what it read past. Which clients mind is for package rules to say.

// A departureLog gathers the departures of one connection. A nil log notes nothing.
type departureLog struct {
	mu      sync.Mutex
	noted   map[contract.Departure]bool // without an era, which is known only after the opening
	methods map[string]string           // of our requests that await a reply, by id
	// between holds what has come since the last reply. It counts once another follows, since
	// no client sees a farewell, and whether we do is chance.
	between map[contract.Departure]bool
}

func newDepartureLog() *departureLog {
	return &departureLog{
		noted:   map[contract.Departure]bool{},
		methods: map[string]string{},
		between: map[contract.Departure]bool{},
	}
}

func (l *departureLog) note(method, field, found string) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.noted[contract.Departure{Method: method, Field: field, Found: found}] = true
}

// noteRequest remembers what a reply with the given id will answer.
func (l *departureLog) noteRequest(id, method string) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.methods[id] = method
}

// departures returns what the session has read past so far.
func (s *Session) departures() []contract.Departure {
	log := s.pipe.departures
	log.mu.Lock()
	defer log.mu.Unlock()
	var departures []contract.Departure
	for d := range log.noted {
		d.Era = s.era()
		refusedProbe := d.Era == contract.Handshake && d.Method == MethodDiscover
		switch {
		case d.Era == contract.Stateless && d.Method == MethodInitialize:
			continue // however it is refused, the clients that send it get nothing
		case isFraming(d) && !refusedProbe:
			d.Method = "" // one piece of code frames every reply
		}
		if d.Found == contract.FoundStrayText && d.Field == contract.InStdout {
			first, _, _ := strings.Cut(s.pipe.target.fullMasker().Mask(s.pipe.stray.String()), "\n")
			d.Sample = text.Line(text.Clip(first, 200))
		}
		departures = append(departures, d)
	}
	return departures
}

// isFraming reports whether a departure is in what carries a reply, and not in what the reply says.
func isFraming(d contract.Departure) bool {
	return d.Method != methodInitialized && d.Field != contract.InReply && !strings.HasPrefix(d.Field, "/result")
}

const byteOrderMark = "\ufeff"

// watchEncoding passes r on, and notes a byte order mark at its start, which text.NewReader will take off.
func (l *departureLog) watchEncoding(method, carrier string, r io.Reader) io.Reader {
	if l == nil {
		return r
	}
	var start []byte
	return readFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		if len(start) == len(byteOrderMark) {
			return n, err
		}
		start = append(start, p[:min(n, len(byteOrderMark)-len(start))]...)
		switch {
		case string(start) == byteOrderMark:
			l.note(method, carrier, contract.FoundMark)
		case bytes.HasPrefix(start, []byte{0xff, 0xfe}) || bytes.HasPrefix(start, []byte{0xfe, 0xff}):
			l.note(method, carrier, contract.FoundUTF16)
		}
		return n, err
	})
}

// longestLine is what the TypeScript SDK reads from stdout as one message.
const longestLine = 10 << 20

// noteText looks at one line, body or event, which holds the given messages. Over HTTP,
// method is that of the request whose response it is in.
func (l *departureLog) noteText(method, carrier string, data []byte, messages []jsonrpc.Message) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	noteAside := func(field, found string) {
		l.between[contract.Departure{Method: method, Field: field, Found: found}] = true
	}
	if len(messages) == 0 {
		noteAside(carrier, contract.FoundStrayText)
	}
	for _, m := range messages {
		asked, isOurs := l.methods[idOf(m)]
		switch {
		case m.IsReply() && isOurs:
			delete(l.methods, idOf(m)) // clients take the first reply, and a second answers nothing
			l.noteReply(asked, carrier, data, m)
			maps.Copy(l.noted, l.between)
		case m.Version.Str != jsonrpc.Version:
			noteAside(carrier, contract.FoundStrayText)
		case m.IsReply() && m.ID.Type == gjson.Null:
			noteAside(carrier, contract.FoundNoID)
		case m.IsReply():
			noteAside(carrier, contract.FoundUnasked)
		}
	}
}

// noteReply looks at how m, the reply to one of our requests, is written in data. The caller holds mu.
func (l *departureLog) noteReply(method, carrier string, data []byte, m jsonrpc.Message) {
	noteIf := func(departs bool, field, found string) {
		if departs {
			l.noted[contract.Departure{Method: method, Field: field, Found: found}] = true
		}
	}
	noteIf(bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")), carrier, contract.FoundBatch)
	noteIf(!utf8.Valid(data), carrier, contract.FoundInvalidUTF8)
	noteIf(hasLoneSurrogate(data), carrier, contract.FoundLoneSurrogate)
	noteIf(carrier == contract.InStdout && len(data) >= longestLine, carrier, contract.FoundLongLine)
	noteIf(carrier == contract.InStdout && len(bytes.TrimRight(data, " \t")) < len(data), carrier, contract.FoundPadding)
	noteIf(!m.Version.Exists(), "/jsonrpc", contract.FoundNothing)
	noteIf(m.Version.Exists() && m.Version.Str != jsonrpc.Version, "/jsonrpc", contract.FoundWrongValue)
	noteIf(m.ID.Type == gjson.String, carrier, contract.FoundStringID)
	noteIf(m.ID.Type == gjson.Number && m.ID.Raw != idOf(m), carrier, contract.FoundFractionID)
	noteIf(m.Result.Exists() && m.Error.Exists() || m.HasOthers, "/*", contract.FoundExtra)
	if m.Error.Type != gjson.Null {
		for _, misfit := range form.Error.Misfits(decoded(m.Error)) {
			noteIf(true, "/error"+misfit.Pattern, foundIn(misfit))
		}
	}
}

// hasLoneSurrogate reports whether valid JSON escapes half of a UTF-16 pair, as text that was cut inside an emoji does.
func hasLoneSurrogate(data []byte) bool {
	const escapeLength = len(`\ud83d`)
	wantsLow := false
	for {
		i := bytes.IndexByte(data, '\\')
		if i < 0 {
			return wantsLow
		}
		var unit uint64
		length := len(`\n`)
		if data[i+1] == 'u' {
			length = escapeLength
			unit, _ = strconv.ParseUint(string(data[i+2:i+length]), 16, 16)
		}
		isLow := 0xdc00 <= unit && unit <= 0xdfff
		if wantsLow != isLow || wantsLow && i > 0 {
			return true
		}
		wantsLow = 0xd800 <= unit && unit <= 0xdbff
		data = data[i+length:]
	}
}

// noteResponse looks at the status and headers of a successful response to a request.
func (l *departureLog) noteResponse(p *post, resp *http.Response) {
	mediaType, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	if mediaType != "application/json" && mediaType != "text/event-stream" {
		l.note(p.method, contract.InContentType, contract.FoundWrongValue)
	}
	if resp.StatusCode != http.StatusOK {
		l.note(p.method, contract.InStatus, strconv.Itoa(resp.StatusCode))
	}
	sent := p.header.Get(HeaderSession)
	if named := resp.Header.Get(HeaderSession); sent != "" && named != "" && named != sent {
		l.note(p.method, contract.InSessionID, contract.FoundWrongValue)
	}
}

// noteAcknowledgement looks at the status that a notification got.
func (l *departureLog) noteAcknowledgement(method string, status int) {
	if method == methodInitialized && status != http.StatusAccepted {
		l.note(method, contract.InStatus, strconv.Itoa(status))
	}
}

// noteFailedProbe looks at how a server of the handshake era failed server/discover. It should just refuse.
func (l *departureLog) noteFailedProbe(err error) {
	status, _ := errors.AsType[*StatusError](err)
	switch {
	case status != nil && (status.Status/100 != 4 || status.isAboutCredentials()):
		l.note(MethodDiscover, contract.InStatus, strconv.Itoa(status.Status))
	case errors.As(err, new(exitError)):
		l.note(MethodDiscover, contract.InReply, contract.FoundExit)
	case errors.Is(err, ErrClosed):
		l.note(MethodDiscover, contract.InReply, contract.FoundHangUp)
	case errors.Is(err, errIgnored):
		l.note(MethodDiscover, contract.InReply, contract.FoundNothing)
	case errors.Is(err, errNoResult):
		l.note(MethodDiscover, "/result", contract.FoundWrongValue)
	}
}

// noteResult holds a result to a form, apart from the member that holds a list's entries, if any.
func (l *departureLog) noteResult(method string, want form.Form, result jsonrpc.Object, list Kind) {
	if l == nil {
		return
	}
	members := map[string]any{}
	for name, value := range result {
		if name != string(list) {
			members[name] = decoded(value)
		}
	}
	for _, misfit := range want.Misfits(members) {
		l.note(method, "/result"+misfit.Pattern, foundIn(misfit))
	}
}

// decoded gives null for a value that is nested too deeply to read.
func decoded(v gjson.Result) any {
	value, _ := jsonv.Decode([]byte(v.Raw))
	return value
}

func foundIn(misfit form.Misfit) string {
	switch {
	case misfit.Absent:
		return contract.FoundNothing
	case misfit.HasType:
		return contract.FoundWrongValue
	}
	return jsonv.Type(misfit.Value)
}

// differences returns what is wrong only with lists, which the session has read in a second era, and
// not with the ones that get pinned: tools that they lack, and entries that do not fit.
func (s *Session) differences(lists, pinned *contract.Snapshot) []contract.Departure {
	var departures []contract.Departure
	add := func(list, field, found, sample string) {
		departures = append(departures, contract.Departure{
			Era: s.era(), Method: Kind(list).method(), Field: "/result/" + list + field, Found: found,
			Sample: text.Line(text.Clip(s.pipe.target.Masker.Scrub(sample), 200)),
		})
	}
	listed := namesIn(lists)
	for _, item := range pinned.Tools {
		switch {
		case len(lists.Tools) == 0:
			add(contract.ToolsKey, "", contract.FoundUnlisted, "")
		case !listed[listedName{contract.ToolsKey, item.Name}]:
			add(contract.ToolsKey, jsonv.Pointer(item.Name), contract.FoundUnlisted, "")
		}
	}
	for i, list := range lists.Lists() {
		shared := map[string]bool{} // those of the pinned list have rules of their own
		wantPinned := form.WholeEntry(list, contract.EraOf(pinned.Protocol))
		for _, item := range *pinned.Lists()[i].Items {
			for _, misfit := range wantPinned.Misfits(item.Value) {
				shared[item.Name+misfit.Path] = true
			}
		}
		want := form.WholeEntry(list, s.era())
		for _, item := range *list.Items {
			for _, misfit := range want.Misfits(item.Value) {
				if !shared[item.Name+misfit.Path] {
					sample := fmt.Sprintf("In %s, %s must be %s.", item.Name, misfit.Path, misfit.Want)
					add(list.Key, "/*"+misfit.Pattern, foundIn(misfit), sample)
				}
			}
		}
	}
	return departures
}
