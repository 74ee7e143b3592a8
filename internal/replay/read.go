package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/cancellable"
	"github.com/mcpdrift/mcpdrift/internal/call/saved"
	"github.com/mcpdrift/mcpdrift/internal/replay/trace"
	"github.com/mcpdrift/mcpdrift/internal/server"
)

// stdinName stands for standard input where a file is named.
const stdinName = "-"

// traceFiles returns the files to read, each once. It looks at them now, so that a
// typo costs no wait for a server.
func traceFiles(store contract.Store, name string, o Options) ([]string, error) {
	if len(o.Traces) == 0 {
		return savedFile(store, name)
	}
	if o.Against == stdinName && slices.Contains(o.Traces, stdinName) {
		return nil, errors.New("only one of the trace and --against can be standard input")
	}
	var files []string
	for _, file := range o.Traces {
		if err := checkTraceFile(file); err != nil {
			return nil, err
		}
		if !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return files, nil
}

func savedFile(store contract.Store, name string) ([]string, error) {
	file, err := saved.Load(store, name)
	if err != nil {
		return nil, err
	}
	if file.Len() == 0 {
		return nil, fmt.Errorf("%s has no saved calls; give a trace, as in: mcpdrift replay %[1]s calls.jsonl", name)
	}
	return []string{file.Path}, nil
}

func checkTraceFile(file string) error {
	if file == stdinName {
		return nil
	}
	info, err := os.Stat(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: no such file; give a trace, or - for standard input", file)
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a folder; give the traces in it, as in %s/*", file, strings.TrimRight(file, `/\`))
	}
	return nil
}

func (r *replayer) readFile(ctx context.Context, path string) error {
	return openTrace(ctx, path, r.read)
}

// openTrace gives read the content of a trace, with the name that reports give it.
func openTrace(ctx context.Context, path string, read func(name string, content io.Reader) error) error {
	if path == stdinName {
		return read("stdin", cancellable.Reader(ctx, os.Stdin))
	}
	file, err := cancellable.Open(ctx, path)
	if err != nil {
		return err
	}
	defer file.Close()
	return read(server.Relative(path), cancellable.Reader(ctx, file))
}

// read takes in one trace.
func (r *replayer) read(name string, content io.Reader) (err error) {
	r.judgeWhile(func() { err = r.reader.Read(name, content) })
	return err
}

// judgeWhile runs read beside the caller, and judges the calls that r.reader finds meanwhile.
func (r *replayer) judgeWhile(read func()) {
	queue := callQueue{batches: make(chan []queuedCall, queuedBatches)}
	r.reader.Call = func(c *trace.Call) { queue.put(queuedCall{call: c}) }
	r.reader.Late = func(c *trace.Call) { queue.put(queuedCall{call: c, late: true}) }
	go func() {
		read()
		queue.flush()
		close(queue.batches)
	}()
	for batch := range queue.batches {
		for _, queued := range batch {
			for _, follower := range r.followers {
				follower.take(queuedCall{call: new(*queued.call), late: queued.late}) // judging may change it
			}
			r.take(queued)
		}
	}
}

func (r *replayer) take(queued queuedCall) {
	if queued.late {
		r.addLate(queued.call)
	} else {
		r.add(queued.call)
	}
}

// The bounds on the calls that have been read and not yet judged.
const (
	queuedBatches = 32
	batchBytes    = 64 << 10
	largeBatch    = 1 << 20
	callOverhead  = 500 // the bytes of a call apart from its arguments and result
)

// A callQueue hands calls over in batches, since a channel costs too much for each one.
type callQueue struct {
	batches chan []queuedCall
	batch   []queuedCall
	bytes   int // of batch
}

type queuedCall struct {
	call *trace.Call
	late bool
}

func (q *callQueue) put(queued queuedCall) {
	q.batch = append(q.batch, queued)
	q.bytes += callOverhead + len(queued.call.Arguments) + len(queued.call.Result)
	if q.bytes > batchBytes {
		q.flush()
	}
}

func (q *callQueue) flush() {
	q.batches <- q.batch
	if q.bytes > largeBatch {
		// Empty batches fill the channel, so that no second large one waits beside this.
		for range queuedBatches {
			q.batches <- nil
		}
	}
	q.batch = nil
	q.bytes = 0
}
