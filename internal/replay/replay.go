// Package replay judges recorded calls against a server's pin and its new list. It
// weighs each change by the calls that it breaks, says why runs failed, and can save
// the calls or send them again.
//
// Its memory depends on the contracts and not on the number of calls.
package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/call/shape"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

// Options says what to replay, and against what.
type Options struct {
	// Pin is NAME for a server's baseline, NAME@VERSION or NAME@git:REF.
	Pin string
	// Traces names files, with "-" for standard input. With none, the saved calls are read.
	Traces []string
	// Against names the new list, as a file or NAME@VERSION. If it is empty, the live list is read.
	Against string
	// Address, if set, overrides the server's config.
	Address *config.Address
	// Aliases are further names that traces give the server.
	Aliases []string
	// ShowValues puts recorded arguments and errors in the report.
	ShowValues bool
	// Save adds stand-ins for the calls to the server's saved calls.
	Save bool
	// Shapes says what is done with the shapes of the recorded results.
	Shapes shape.Request
	// FailOnFailedRuns makes a finding of each cause of a failed run.
	FailOnFailedRuns bool
	// Originals names earlier traces of the same tasks, whose runs are compared with those of Traces.
	Originals []string
	// Resend, if set, has the calls sent to the server again.
	Resend *Resend
}

// Resend says which calls may be sent again.
type Resend struct {
	Consent call.Consent
	Surface string // the path of an api-surface.yaml, if there is one
}

// Run replays the traces for one server or several, which must then have the same Traces.
// A server that cannot be reached, or that is one of several and has no call, has an Error in its
// outcome. The error result is for other mistakes in the options, the contracts or the traces.
func Run(ctx context.Context, project *server.Project, each ...Options) ([]report.Server, error) {
	start := time.Now()
	if err := checkSeveral(each); err != nil {
		return nil, err
	}
	var jobs []*job
	for _, o := range each {
		j, err := prepare(ctx, project, o)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, j)
	}
	if err := readTraces(ctx, jobs); err != nil {
		return nil, err
	}
	var outcomes []report.Server
	for _, j := range jobs {
		err := j.conclude(ctx, project)
		if err != nil && len(jobs) == 1 {
			return nil, err
		}
		if err != nil {
			j.outcome.Error = report.Failure(err, j.replayer.masker)
		}
		j.outcome.Duration = time.Since(start)
		outcomes = append(outcomes, j.outcome)
	}
	return outcomes, nil
}

// A job is one server's part of a run.
type job struct {
	options  Options
	entry    *config.Server
	files    []string
	replayer *replayer // nil if the server could not be reached
	outcome  report.Server
}

// prepare reads a server's pins and its new list, and compares them.
func prepare(ctx context.Context, project *server.Project, o Options) (*job, error) {
	name, _, _ := strings.Cut(o.Pin, "@")
	pins, err := choosePin(ctx, project, "replay", o.Pin)
	if err != nil {
		return nil, err
	}
	files, err := traceFiles(project.Store, name, o)
	if err != nil {
		return nil, err
	}
	entry, err := configEntry(project, name, o)
	if err != nil {
		return nil, err
	}
	shapes, err := loadResultShapes(project, name, o)
	if err != nil {
		return nil, err
	}
	pin := pins.versions[pins.chosen]
	j := &job{options: o, entry: entry, files: files}
	j.outcome = report.Server{Name: name, From: pin.Label, File: pins.file, Notes: pins.gaps}

	var against history.Version
	var masker *secret.Masker
	if o.Against != "" {
		against, err = readList(ctx, project, o.Against)
	} else {
		against, masker, j.outcome.Error = fetchList(ctx, project, entry, pin)
	}
	if err != nil || j.outcome.Error != nil {
		return j, err
	}
	j.outcome.To = against.Label
	j.outcome.Tools = len(against.Snapshot.Tools)

	prepared := setup{
		name:       name,
		host:       hostOf(entry),
		config:     withAliases(entry.Replay, o.Aliases),
		pins:       pins.versions,
		pin:        pins.chosen,
		against:    against,
		policy:     project.Policy(entry, masker),
		masker:     masker,
		showValues: o.ShowValues,
		shapes:     shapes,
		collect:    o.Save || o.Resend != nil,
		compare:    len(o.Originals) > 0,
	}
	comparing, cancel := project.Deadline(ctx, entry)
	defer cancel()
	if prepared.drift, err = rules.Find(comparing, pin.Snapshot, against.Snapshot, prepared.policy); err != nil {
		return j, err
	}
	j.replayer = newReplayer(prepared)
	return j, nil
}

// conclude reports on the traces that were read, and does with their calls what the options ask.
func (j *job) conclude(ctx context.Context, project *server.Project) error {
	r := j.replayer
	if r == nil {
		return nil
	}
	o := j.options
	outcome := &j.outcome
	if err := r.endTraces(); err != nil {
		return err
	}
	if err := r.gateRuns(ctx, o, outcome); err != nil {
		return err
	}
	if o.Save {
		outcome.Error = r.save(ctx, project.Store, outcome)
	}
	r.reviewShapes(ctx, o, outcome)
	if o.Resend != nil && outcome.Error == nil {
		outcome.Error = r.resend(ctx, project, j.entry, *o.Resend, outcome)
	}
	return r.report(outcome)
}

// configEntry returns the server's config. It needs an address only if the live list is to be read.
func configEntry(project *server.Project, name string, o Options) (*config.Server, error) {
	if o.Against != "" {
		if o.Address != nil {
			return nil, errors.New("--against stands in for the live server; give that or an address, not both")
		}
		return project.Entry(name), nil
	}
	entries, err := project.Select(server.Selection{Command: "replay", Names: []string{name}, Address: o.Address})
	if err != nil {
		return nil, fmt.Errorf("%w; or judge by a saved list, with --against", err)
	}
	return entries[0], nil
}

func readList(ctx context.Context, project *server.Project, ref string) (history.Version, error) {
	source, err := project.Read(ctx, ref)
	if err != nil {
		return history.Version{}, err
	}
	if source.Snapshot.Tools == nil {
		return history.Version{}, fmt.Errorf("%s has no list of tools", ref)
	}
	return history.Version{Label: cmp.Or(source.Label, ref), Snapshot: source.Snapshot}, nil
}

// fetchList returns the live list, with a masker that knows the credentials that the server was given.
func fetchList(
	ctx context.Context, project *server.Project, entry *config.Server, pin history.Version,
) (history.Version, *secret.Masker, *report.Error) {
	live, err := project.Fetch(ctx, entry, pin.Snapshot)
	if err != nil {
		return history.Version{}, nil, report.Failure(err, nil)
	}
	return history.Version{Label: server.Label(live.Snapshot, live.Masker), Snapshot: live.Snapshot}, live.Masker, nil
}

func hostOf(entry *config.Server) string {
	address, err := url.Parse(entry.URL)
	if err != nil {
		return ""
	}
	return address.Hostname()
}

func withAliases(settings config.Replay, aliases []string) config.Replay {
	settings.Names = slices.Concat(aliases, settings.Names)
	return settings
}

// A pinChoice is every contract that a server has had, and the one that the user chose.
type pinChoice struct {
	versions []history.Version // oldest first
	chosen   int
	file     string   // of the chosen one, if the working tree has it
	gaps     []string // see [history.Past]
}

// choosePin reads a server's past for a command. ref is NAME, NAME@VERSION or NAME@git:REF.
func choosePin(ctx context.Context, project *server.Project, command, ref string) (pinChoice, error) {
	name, wanted, _ := strings.Cut(ref, "@")
	past, err := project.Past(ctx, name)
	if err != nil {
		if info, statErr := os.Stat(ref); statErr == nil && !info.IsDir() {
			err = fmt.Errorf("name the server before the traces, as in: mcpdrift %s NAME %s", command, ref)
		}
		return pinChoice{}, err
	}
	source, err := project.ReadPin(ctx, name, wanted)
	if err != nil {
		return pinChoice{}, err
	}
	c := pinChoice{versions: past.Versions(), file: source.File, gaps: past.Gaps}
	c.chosen = slices.IndexFunc(past.Pins, func(pin history.Pin) bool { return pin.Stored && pin.Label == source.Label })
	if c.chosen < 0 { // one from a git ref is known by its content
		c.chosen = past.IndexOf(source.Snapshot)
	}
	if c.chosen < 0 { // it is on another branch, so none of this branch's came before it
		c.versions = slices.Insert(c.versions, 0, history.Version{Label: source.Label, Snapshot: source.Snapshot})
		c.chosen = 0
	}
	return c, nil
}
