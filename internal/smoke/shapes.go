package smoke

import (
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/call/shape"
	"github.com/mcpdrift/mcpdrift/internal/report"
)

// reviewShapes holds the run's results to their pinned shapes, and pins them if that was asked for and may be done.
func (r *runner) reviewShapes(mayWrite bool) (*shape.Review, error) {
	if r.options.DryRun {
		return &shape.Review{}, nil
	}
	request := r.options.Shapes
	request.Rerun = slices.Concat([]string{"smoke", r.server.Name}, request.Rerun)
	request.WidenFlag = shape.PinFlag
	if !mayWrite {
		request.Mode = shape.Judge
	}
	return r.results.Pinned.Review(r.abort, &r.results, request, r.gate.Live.Masker)
}

// reportShapes adds what became of the shapes to the report, and to the steps that waited for it.
func (r *runner) reportShapes(summary shape.Summary, out *report.Server) {
	out.Drifted = out.Drifted || summary.Drifted
	out.Notes = append(out.Notes, summary.Notes...)
	if summary.JSON != nil {
		section := report.Section{Title: summary.Title, Lines: summary.Lines}
		detail := report.Detail{Key: "resultShapes", JSON: summary.JSON, Sections: []report.Section{section}}
		out.Details = append(out.Details, detail)
	}
	for _, standing := range summary.Standings {
		for _, a := range r.gate.Actions() {
			if a.Name == standing.ActionName() || standing.Action == "" && a.Tool.Name == standing.Tool {
				r.settleOutput(a, standing)
			}
		}
	}
}

// settleOutput lets a pinned shape decide an action's output step,
// unless that has failed or an output schema passed it.
func (r *runner) settleOutput(a call.Action, standing shape.Standing) {
	name := r.mask(a.Name)
	index := slices.IndexFunc(r.outcome.Steps, func(s step) bool { return s.Action == name && s.Check == checkOutput })
	if index < 0 {
		return
	}
	switch s := r.outcome.Steps[index]; {
	case standing.Break != nil && s.Status != failed:
		r.settle(index, call.Action{}, judgement{
			status:    failed,
			reason:    "the result has another shape: " + standing.Break.Message,
			layer:     layerUpstream,
			next:      "adapt whatever reads the result, and accept the new shape",
			findingID: standing.Break.ID,
		})
	case s.judged.awaitsShape:
		r.settle(index, call.Action{}, pass("fits the pinned shape"))
	}
}
