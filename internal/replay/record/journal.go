package record

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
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

// A lineFile is a private file that grows by whole lines.
type lineFile struct {
	path string
	file *os.File // nil until there is room to make it
	warn func(format string, args ...any)
}

// openLineFile fails for a path that can never do. A full disk is only a
// warning, since it must not keep the client from its server.
func openLineFile(path string, stdout io.Writer, warn func(string, ...any)) (*lineFile, error) {
	f := &lineFile{path: path, warn: warn}
	err := f.open()
	switch {
	case errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT):
		warn("%v; calls pass, but are not recorded until there is room", err)
	case err != nil:
		return nil, fmt.Errorf("%w; choose another file with -o", err)
	case isSameFile(f.file, stdout):
		f.close()
		return nil, fmt.Errorf("%s is stdout, which carries the conversation; choose another file with -o", path)
	}
	return f, nil
}

func isSameFile(file *os.File, w io.Writer) bool {
	other, ok := w.(*os.File)
	if !ok {
		return false
	}
	a, errA := file.Stat()
	b, errB := other.Stat()
	return errA == nil && errB == nil && os.SameFile(a, b)
}

func (f *lineFile) open() error {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(f.path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		if !startsAsRecording(file) {
			file.Close()
			return fmt.Errorf("%s holds something other than a recording, so no calls are added to it", f.path)
		}
		f.makePrivate(file, info.Mode())
	}
	f.file = file
	return nil
}

// startsAsRecording reports whether a file is blank, or opens as a line of spans does, however little of
// that was written. Added lines would damage any other file, and it may be one that gets committed.
func startsAsRecording(file *os.File) bool {
	const opening = `{"resourceSpans":`
	start := make([]byte, 512)
	n, _ := file.ReadAt(start, 0)
	firstLine, _, _ := strings.Cut(strings.TrimLeft(string(start[:n]), "\ufeff \t\r\n"), "\n")
	return strings.HasPrefix(firstLine, opening) || firstLine != "{" && strings.HasPrefix(opening, firstLine)
}

func (f *lineFile) makePrivate(file *os.File, mode fs.FileMode) {
	if mode.Perm()&0o077 == 0 {
		return
	}
	if err := file.Chmod(0o600); err != nil && runtime.GOOS != "windows" {
		f.warn("others can read the recording: %v", err)
	}
}

// append adds a line in one write, so that several recorders can share a file.
func (f *lineFile) append(line []byte) error {
	if f.file == nil {
		if err := f.open(); err != nil {
			return err
		}
	}
	before := f.size()
	// A writer that was killed may have left half a line.
	if before > 0 && !f.hasNewlineAt(before-1) {
		line = append([]byte{'\n'}, line...)
	}
	n, err := f.file.Write(line)
	endsInOurHalfLine := err != nil && n > 0 && f.size() == before+int64(n)
	if endsInOurHalfLine {
		_ = f.file.Truncate(before) // if this fails too, the next line starts afresh
	}
	return err
}

// hasNewlineAt gives a file that cannot be read the benefit of the doubt.
func (f *lineFile) hasNewlineAt(offset int64) bool {
	var found [1]byte
	_, err := f.file.ReadAt(found[:], offset)
	return err != nil || found[0] == '\n'
}

// size is -1 for a pipe or a device.
func (f *lineFile) size() int64 {
	info, err := f.file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return -1
	}
	return info.Size()
}

func (f *lineFile) close() {
	if f.file != nil {
		f.file.Close()
	}
}

// A Recording writes calls down as Run does, for a caller that answers them itself.
type Recording struct{ journal *journal }

// Open starts a recording. Of o.Server it reads only the name, and o.Stdin is not used.
// url is where the caller listens, or "" if it speaks on stdio.
func Open(o Options, url string) (*Recording, error) {
	masker := new(secret.Masker)
	log := &maskedLog{to: o.Stderr, masker: masker}
	j, err := openJournal(o, mcp.Target{URL: url, Masker: masker}, log.warn)
	if err != nil {
		return nil, err
	}
	return &Recording{j}, nil
}

// Conversation returns the function that notes each request of one connection, with its
// reply. Its calls are one run. The function is not safe for concurrent use.
func (r *Recording) Conversation() func(request, reply []byte) {
	wire := trace.Wire{Done: r.journal.newSession()}
	return func(request, reply []byte) {
		wire.Sent(request, time.Now().UnixNano())
		wire.Received(reply, time.Now().UnixNano())
		r.journal.awaitNewest()
	}
}

// Close writes what is left. No conversation may go on afterwards.
func (r *Recording) Close() { r.journal.close() }
