package record

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"io/fs"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/wait"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
	"github.com/mcpdrift/mcpdrift/internal/replay/trace"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

const (
	// maxValue bounds the arguments, and the result, of one span. A larger one is left out.
	maxValue = 1 << 20
	// maxBacklog bounds the bytes of calls that wait for a slow disk.
	maxBacklog = 128 << 20
	// writeWait is how long a reply waits for its span to be written.
	writeWait = 100 * time.Millisecond
	// closeWait is how long the end of a conversation waits for the backlog.
	closeWait = 5 * time.Second
)

// A journal writes calls to a file as spans. Nothing that happens to the file
// holds up its callers for long, or fails them.
type journal struct {
	file     *lineFile
	recorder trace.Recorder // without a session
	masker   *secret.Masker
	warn     func(format string, args ...any)

	queue   chan entry
	done    chan struct{}         // closed when the queue is closed and empty
	newest  atomic.Pointer[entry] // if it has not been waited for yet
	backlog atomic.Int64          // the bytes in the queue
	lost    atomic.Int64          // the calls that were not written
}

// An entry is a call in the queue.
type entry struct {
	call    *trace.Call
	session string
	size    int64
	written chan struct{}
}

func randomID(size int) string {
	id := make([]byte, size)
	_, _ = rand.Read(id) // never fails
	return hex.EncodeToString(id)
}

func openJournal(o Options, target mcp.Target, warn func(string, ...any)) (*journal, error) {
	file, err := openLineFile(o.Path, o.Stdout, warn)
	if err != nil {
		return nil, err
	}
	recorder := trace.Recorder{
		Version:   o.Version,
		Server:    o.Server.Name,
		Transport: "pipe",
	}
	if address, err := url.Parse(target.URL); err == nil && address.Host != "" {
		recorder.Transport = "tcp"
		recorder.Address = address.Hostname()
	}
	j := &journal{
		file:     file,
		recorder: recorder,
		masker:   target.Masker,
		warn:     warn,
		queue:    make(chan entry, 4096),
		done:     make(chan struct{}),
	}
	go j.writeQueue()
	return j, nil
}

// newSession returns the function that takes the calls of one connection.
func (j *journal) newSession() func(*trace.Call) {
	session := randomID(16) // the real id would let its reader take the session over
	traceID := randomID(16)
	return func(c *trace.Call) {
		c.Trace = cmp.Or(c.Trace, traceID)
		j.add(c, session)
	}
}

// add queues a call, or counts it as lost. It never waits.
func (j *journal) add(c *trace.Call, session string) {
	e := entry{call: c, session: session, size: int64(len(c.Arguments) + len(c.Result)), written: make(chan struct{})}
	if j.backlog.Add(e.size) <= maxBacklog {
		// Behind a backlog, waiting would slow every reply down.
		if len(j.queue) == 0 {
			j.newest.Store(&e)
		}
		select {
		case j.queue <- e:
			return
		default:
		}
	}
	j.backlog.Add(-e.size)
	j.countLost(errors.New("the disk is not keeping up"))
}

// awaitNewest gives the newest call a moment to reach the file, so that a client
// that kills us on seeing a reply still finds its call there.
func (j *journal) awaitNewest() {
	if j == nil {
		return
	}
	if e := j.newest.Swap(nil); e != nil {
		wait.For(e.written, writeWait)
	}
}

// countLost warns of the first loss only; close gives the total.
func (j *journal) countLost(why error) {
	if pathErr, ok := errors.AsType[*fs.PathError](why); ok {
		why = pathErr.Err
	}
	if j.lost.Add(1) == 1 {
		j.warn("a call was not recorded in %s: %v; the conversation goes on", j.file.path, why)
	}
}

func (j *journal) writeQueue() {
	defer close(j.done)
	for e := range j.queue {
		if err := j.file.append(j.span(e.call, e.session)); err != nil {
			j.countLost(err)
		}
		j.backlog.Add(-e.size)
		close(e.written)
	}
}

// span returns the line for a call, without secrets or bulk.
func (j *journal) span(c *trace.Call, session string) []byte {
	c.Span = randomID(8)
	c.Result = withoutMedia(c.Result)
	for _, value := range []*string{&c.Arguments, &c.Result, &c.Error} {
		if len(*value) > maxValue {
			*value = ""
		}
	}
	j.masker.JSON(&c.Arguments, &c.Result, &c.Error, &c.Tool, &c.Version, &c.Request)
	c.Tool = text.Clip(c.Tool, 1000)
	recorder := j.recorder
	recorder.Session = session
	return recorder.Line(c)
}

// withoutMedia empties the base64 in a result's content, which is large and says nothing of a contract.
func withoutMedia(result string) string {
	if !strings.Contains(result, `"mimeType"`) && !strings.Contains(result, `"blob"`) {
		return result
	}
	v, err := jsonv.Decode([]byte(result))
	if err != nil {
		return result
	}
	for _, block := range jsonv.At[[]any](v, "content") {
		emptyString(jsonv.At[map[string]any](block), "data")
		emptyString(jsonv.At[map[string]any](block, "resource"), "blob")
	}
	return jsonv.Compact(v)
}

func emptyString(object map[string]any, key string) {
	if _, ok := object[key].(string); ok {
		object[key] = ""
	}
}

func (j *journal) close() {
	close(j.queue)
	if wait.For(j.done, closeWait) {
		j.file.close()
	} else {
		j.lost.Add(int64(len(j.queue)) + 1) // and the one being written
	}
	if n := int(j.lost.Load()); n > 0 {
		j.warn("%s did not reach %s", text.Count(n, "call"), j.file.path)
	}
}
