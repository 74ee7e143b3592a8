package replay

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/call/shape"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/replay/serve"
	"github.com/mcpdrift/mcpdrift/internal/replay/trace"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

// ServeOptions says which pin stands in for a server, and which traces it answers from.
type ServeOptions struct {
	serve.Options
	// Pin and Aliases are as in [Options].
	Pin     string
	Aliases []string
	Traces  []string
	// Run, if set, names the recorded run to play: by its trace id, or as FILE:LINE.
	Run string
	// Live, if set, is the real server, which then answers the calls.
	Live *config.Server
}

// Serve stands in for a server until its client leaves or ctx ends.
func Serve(ctx context.Context, project *server.Project, o ServeOptions) error {
	name, _, _ := strings.Cut(o.Pin, "@")
	pins, err := choosePin(ctx, project, "serve", o.Pin)
	if err != nil {
		return err
	}
	shapes, err := shape.Load(project.Store, name)
	if err != nil {
		return err
	}
	served := pins.versions[pins.chosen]
	entry := project.Entry(name)
	r := newReplayer(setup{
		name:    name,
		host:    hostOf(entry),
		config:  withAliases(entry.Replay, o.Aliases),
		pins:    pins.versions,
		pin:     pins.chosen,
		against: served,
	})
	pin := serve.Pin{
		Name: name, Label: served.Label, Snapshot: served.Snapshot.Listed(), Shapes: shapes,
		Tools: r.direct.oldTools, WithCatalog: r.dispatched.oldTools, Dispatchers: r.dispatchers,
	}
	if o.Live != nil {
		policy := func(masker *secret.Masker) rules.Policy { return project.Policy(o.Live, masker) }
		live := serve.Live{
			Server: o.Live, Policy: policy, Catalog: project.CatalogOf(o.Live), Timeout: project.TimeoutOf(o.Live),
		}
		if live.Catalog != nil { // with nothing pinned behind it, it may run nothing
			pin.Dispatchers.Add(live.Catalog.Run, pin.Tools)
		}
		return live.Run(ctx, pin, o.Options)
	}
	tape := serve.NewTape(pin, r.direct.lists, o.Run)
	if len(o.Traces) > 0 {
		if err := r.fill(ctx, tape, o); err != nil {
			return err
		}
	}
	if tape.LacksWantedRun() {
		return fmt.Errorf("--run %s: no call to %s is there; give a trace id or FILE:LINE that replay shows", o.Run, name)
	}
	return serve.Run(ctx, pin, tape, o.Options)
}

// fill puts the server's calls on a tape. Traces with nothing to play are an error, since
// every answer would be made up.
func (r *replayer) fill(ctx context.Context, tape *serve.Tape, o ServeOptions) error {
	var full error
	reading, stop := context.WithCancel(ctx)
	defer stop()
	r.reader.Call = func(c *trace.Call) {
		if !r.receive(c).Own { // which also restores arguments that a framework has changed
			r.countOther(c)
			return
		}
		r.counts.Total++
		full = cmp.Or(full, tape.Add(c))
		if full != nil {
			stop()
		}
	}
	files, err := traceFiles(contract.Store{}, r.name, Options{Traces: o.Traces})
	if err != nil {
		return err
	}
	for _, file := range files {
		if err := openTrace(reading, file, r.reader.Read); err != nil {
			return cmp.Or(full, err)
		}
	}
	r.reader.Close()
	switch {
	case full != nil:
		return full
	case r.counts.Total == 0:
		return r.noCallsError()
	case r.reader.Unrecognised != nil:
		return fmt.Errorf("nothing in %s was recognised; leave it out, or see the formats in docs/agents.md",
			text.List(r.reader.Unrecognised, 5))
	case tape.Len() == 0:
		return fmt.Errorf("none of the %s to %s can be played: that takes its arguments, and an outcome that this "+
			"version could give; capture calls with mcpdrift record, or give no trace",
			text.Count(r.counts.Total, "call"), r.name)
	}
	r.warnOfUnplayable(tape, o)
	return nil
}

func (r *replayer) warnOfUnplayable(tape *serve.Tape, o ServeOptions) {
	if n := r.reader.Unreadable; n > 0 {
		fmt.Fprintf(o.Stderr, "mcpdrift: %s could not be read (%s)\n", text.Count(n, "line"), text.Line(r.reader.Problems[0]))
	}
	if n := r.counts.Total - tape.Len(); n > 0 {
		fmt.Fprintf(o.Stderr, "mcpdrift: %d of %s cannot be played; docs/agents.md says which\n",
			n, text.Count(r.counts.Total, "recorded call"))
	}
}
