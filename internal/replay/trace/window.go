package trace

import (
	"cmp"
	"slices"
	"sort"
	"strings"
)

// How many calls, and how much of their text, may wait to be merged or answered.
const (
	maxHeld      = 4096
	maxHeldBytes = 8 << 20
)

// maxPerKey bounds the spans filed under one key. The latest few are enough to find
// a partner among, and keep a crowded key cheap.
const maxPerKey = 32

// A window holds recent spans back, to merge those of one call and to put them
// in order: exporters write a span when it ends.
type window struct {
	held  []*heldCall
	bytes int
	index map[uint64][]*heldCall // by the keys that they are filed under
	tasks tasks
}

// A heldCall is a call in the window, made of one span or several.
type heldCall struct {
	*Call
	spans    int
	links    []link
	bytes    int
	absorbed bool // by another, which now stands for it
}

// hold takes in a span.
func (f *file) hold(c *Call) {
	f.recognised = true
	c.File = f.name
	c.Line = f.line
	c.Run = cmp.Or(c.Run, f.name)
	c.Detach()
	if f.Name != nil {
		f.Name(c)
	}
	w := &f.spans
	w.add(&heldCall{Call: c, spans: 1, links: f.memory.links(c), bytes: c.size()})
	if len(w.held) > maxHeld || w.bytes > maxHeldBytes {
		f.release(len(w.held) / 2)
	}
}

func (w *window) add(h *heldCall) {
	if w.holdsSpan(h) {
		return
	}
	// A span in the middle, such as the client's, may join two that were apart.
	for _, l := range h.links {
		if other := w.partner(h, l); other != nil {
			w.unfile(other)
			h.absorb(other)
		}
	}
	if w.index == nil {
		w.index = map[uint64][]*heldCall{}
	}
	for _, l := range h.links {
		filed := append(w.index[l.filed], h)
		w.index[l.filed] = filed[max(len(filed)-maxPerKey, 0):]
	}
	w.held = append(w.held, h)
	w.bytes += h.bytes
}

// holdsSpan reports whether h is a span that is already held, exported again.
func (w *window) holdsSpan(h *heldCall) bool {
	if h.Span == "" {
		return false
	}
	return slices.ContainsFunc(w.index[h.links[0].filed], func(other *heldCall) bool {
		// Once merged, a span's own start and arguments are no longer known.
		alike := other.spans > 1 || other.Start == h.Start && other.Arguments == h.Arguments
		return alike && other.vantages&h.vantages != 0
	})
}

// partner returns the other record of h's call that a link leads to, or nil.
func (w *window) partner(h *heldCall, l link) *heldCall {
	for _, other := range w.index[l.sought] {
		if other.vantages&h.vantages == 0 && (!l.tentative || agree(h.Call, other.Call)) {
			return other
		}
	}
	return nil
}

func (h *heldCall) absorb(other *heldCall) {
	*h.Call = merge(*h.Call, *other.Call)
	h.spans += other.spans
	h.links = append(h.links, other.links...)
	h.bytes += other.bytes
	other.absorbed = true
}

func (w *window) unfile(h *heldCall) {
	w.bytes -= h.bytes
	for _, l := range h.links {
		rest := slices.DeleteFunc(w.index[l.filed], func(other *heldCall) bool { return other == h })
		if len(rest) > 0 {
			w.index[l.filed] = rest
		} else {
			delete(w.index, l.filed)
		}
	}
}

// release hands over the earliest calls, until at most keep are held, in at most half the bytes allowed.
func (r *Reader) release(keep int) {
	w := &r.spans
	w.held = slices.DeleteFunc(w.held, func(h *heldCall) bool { return h.absorbed })
	slices.SortStableFunc(w.held, func(a, b *heldCall) int { return cmp.Compare(a.Start, b.Start) })
	w.tasks.arrange()
	released := 0
	for _, h := range w.held {
		if len(w.held)-released <= keep && w.bytes <= maxHeldBytes/2 {
			break
		}
		released++
		w.unfile(h)
		if h.inSession {
			h.Run = cmp.Or(w.tasks.around(h.Call), h.Run)
		}
		known := r.memory.recall(h)
		if known == 0 {
			r.handOver(h.Call)
		} else if known&hadArguments == 0 && h.Arguments != "" && r.Late != nil {
			r.Late(h.Call)
		}
	}
	w.held = slices.Delete(w.held, 0, released)
}

// begin queues a call whose reply is still to come.
func (f *file) begin(c *Call) {
	c.File = f.name
	c.Line = f.line
	c.open = true
	f.detach(c)
	f.queue = append(f.queue, c)
	f.queuedBytes += len(c.Arguments)
	f.drainQueue()
}

// finish takes note that a queued call has ended.
func (f *file) finish(c *Call) {
	if !c.open {
		return
	}
	c.open = false
	f.detach(c)
	f.queuedBytes += len(c.Result)
	f.drainQueue()
}

// shortLine is the length up to which a line costs less to keep alive than to copy from.
const shortLine = 1 << 10

// detach detaches a call from the current record, unless that is a short line.
func (f *file) detach(c *Call) {
	if f.inDocument || len(f.lines.text) > shortLine || len(c.Error) > maxError {
		c.Detach()
	}
}

// drainQueue hands over the answered calls at the head of the queue. While the queue
// is full, it gives up on the reply of the first.
func (f *file) drainQueue() {
	for len(f.queue) > 0 {
		full := len(f.queue) > maxHeld || f.queuedBytes > maxHeldBytes
		if f.queue[0].open && !full {
			return
		}
		f.handOverFirst()
	}
}

// abandonQueue hands over every queued call, answered or not.
func (f *file) abandonQueue() {
	for len(f.queue) > 0 {
		f.handOverFirst()
	}
}

func (f *file) handOverFirst() {
	c := f.queue[0]
	f.queue[0] = nil
	f.queue = f.queue[1:]
	f.queuedBytes -= len(c.Arguments) + len(c.Result)
	if c.open {
		c.open = false
		f.chat.forget(c)
		for _, conn := range f.connections {
			conn.forget(c)
		}
	}
	if f.Name != nil {
		f.Name(c)
	}
	f.handOver(c)
}

// tasks are the latest root spans. OpenLLMetry puts all calls of a connection in one trace,
// so the root span that was under way at the time is the only sign of a call's run.
type tasks []task

type task struct {
	trace      string
	start, end int64
	// busyUntil is when the last of those that started earlier ended.
	busyUntil int64
}

// note takes in a span that is not of a call.
func (t *tasks) note(span, attributes object) {
	isRoot := span.text("parentSpanId", "parent_span_id") == ""
	if !isRoot || attributes.text("traceloop.span.kind") == "session" {
		return
	}
	if len(*t) == 4*maxHeld {
		*t = slices.Delete(*t, 0, 2*maxHeld)
	}
	const longestID = 64
	trace := span.text("traceId", "trace_id")
	*t = append(*t, task{
		trace: strings.Clone(trace[:min(len(trace), longestID)]),
		start: span.get("startTimeUnixNano", "start_time_unix_nano").Int(),
		end:   span.get("endTimeUnixNano", "end_time_unix_nano").Int(),
	})
}

// arrange prepares the tasks for around.
func (t tasks) arrange() {
	slices.SortFunc(t, func(a, b task) int { return cmp.Compare(a.start, b.start) })
	var busyUntil int64
	for i := range t {
		t[i].busyUntil = busyUntil
		busyUntil = max(busyUntil, t[i].end)
	}
}

// around returns the trace of the task that was under way during c, or "" if none or several were.
func (t tasks) around(c *Call) string {
	const rounding = 1e6 // nanoseconds; JavaScript starts a span on a whole millisecond
	started := sort.Search(len(t), func(i int) bool { return t[i].start > c.Start })
	if started == 0 {
		return ""
	}
	latest := t[started-1]
	if c.End > latest.end+rounding || c.End <= latest.busyUntil {
		return ""
	}
	return latest.trace
}
