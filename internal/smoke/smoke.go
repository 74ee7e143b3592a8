// Package smoke calls a server's tools for real, and compares what they do with
// the contract. Reads are probed with made-up or given arguments, and writes are
// played as scenarios that clean up after themselves. Every call passes a call.Gate.
package smoke

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/call/shape"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/history"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/internal/smoke/surface"
	"github.com/mcpdrift/mcpdrift/rules"
)

// Options say how one server is tested.
type Options struct {
	Consent call.Consent
	DryRun  bool
	// Surface is the path of an api-surface.yaml whose smoke_test block adds to the server's, or "".
	Surface string
	// Update records the run in Surface, or else in the config.
	Update bool
	// Shapes says what is done with the shapes of the results.
	Shapes shape.Request
	// Abort, once done, gives up even a write under way and the cleanup, which
	// the end of Run's own context does not. It may be nil.
	Abort context.Context
	// Fails reports whether a finding fails the run.
	Fails func(rules.Finding) bool
}

// A Test is a run against one server that is ready to start.
type Test struct {
	project *server.Project
	server  *config.Server
	options Options
	block   *config.Smoke
	ignored []string // the keys of the surface's block that were not read
}

// Prepare returns an error for options that cannot be followed. It contacts nothing.
func Prepare(project *server.Project, s *config.Server, o Options) (Test, error) {
	t := Test{project: project, server: s, options: o, block: s.Smoke}
	if o.Surface != "" {
		var err error
		t.block, t.ignored, err = call.ReadSurface(o.Surface, s.Smoke)
		if err != nil {
			return Test{}, err
		}
	}
	switch {
	case o.Update && o.DryRun:
		return Test{}, errors.New("a dry run has nothing to record; give either --update or --dry-run")
	case o.Shapes.Mode != shape.Judge && o.DryRun:
		return Test{}, errors.New("a dry run has no results to pin; leave out --dry-run")
	case o.Update && o.Surface == "" && project.Config.Server(s.Name) == nil:
		return Test{}, fmt.Errorf("--update: %s has no server %q to record the run under; "+
			"add it, or give --surface FILE", project.ConfigPath, s.Name)
	}
	return t, nil
}

// Run tests the server. Its errors are in the report.
func (t Test) Run(ctx context.Context) report.Server {
	o := t.options
	r := newRunner(ctx, t.project, t.server, t.block, o)
	out := r.run()
	if t.ignored != nil {
		note := fmt.Sprintf("Not read, in the smoke_test block of %s: %s.", o.Surface, text.List(t.ignored, 10))
		out.Notes = append(out.Notes, secret.Mask(note))
	}
	if o.Update && r.gate != nil {
		r.update(&out)
	}
	return out
}

// update records the run, and says in the report how that went.
func (r *runner) update(out *report.Server) {
	file := cmp.Or(r.options.Surface, r.project.ConfigPath)
	var err error
	if r.options.Surface != "" {
		err = surface.Update(file, r.evidence(time.Now()))
	} else {
		err = surface.UpdateConfig(file, r.server.Name, r.evidence(time.Now()))
	}
	if err == nil {
		err = history.RefuseIgnored(r.abort, file)
	}
	switch {
	case err == nil:
		out.Notes = append(out.Notes, "Recorded the run in "+file+".")
	case out.Error == nil:
		out.Error = report.Failure(fmt.Errorf("--update: %w", err), nil)
	default:
		out.Error.Message += "\n" + secret.Mask("--update failed too: "+err.Error())
	}
}

// evidence returns what --update writes of the run.
func (r *runner) evidence(now time.Time) surface.Evidence {
	e := surface.Evidence{Time: now, Result: string(r.outcome.Result), Scopes: r.scopes}
	proven := r.outcome.provenActions()
	seen := map[string]bool{}
	for _, a := range r.answered {
		if !seen[a.Name] && proven[a.Name] {
			e.Passed = append(e.Passed, a)
		}
		seen[a.Name] = true
	}
	for _, s := range r.outcome.Steps {
		if s.Status != failed || s.Action == "" || s.Layer == layerPermission {
			continue
		}
		e.Discrepancies = append(e.Discrepancies, surface.Discrepancy{
			ID:       cmp.Or(s.Finding, s.name()),
			Action:   s.Action,
			Observed: strings.ReplaceAll(s.Reason, r.fixture, "{{"+fixtureName+"}}"),
			Layer:    string(s.Layer),
		})
	}
	return e
}
