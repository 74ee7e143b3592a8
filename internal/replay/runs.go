package replay

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/replay/blame"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/rules"
)

// gateRuns raises findings for failed runs, if the options ask for that. It follows endTraces.
func (r *replayer) gateRuns(ctx context.Context, o Options, outcome *report.Server) error {
	switch {
	case len(o.Originals) > 0:
		return r.compareRuns(ctx, o.Originals, outcome)
	case o.FailOnFailedRuns:
		r.found = append(r.found, r.unjudgedRuns("traces")...)
		r.found = append(r.found, failedRunFindings(r.runs.Close())...)
	}
	return nil
}

// unjudgedRuns returns a finding if a failed run could have gone unseen. which names the traces.
func (r *replayer) unjudgedRuns(which string) []rules.Finding {
	var findings []rules.Finding
	if !r.readEverything() {
		f := rules.RunUnjudged.Finding("", "", "part of the "+which+" could not be read", which, "unread")
		f.Detail = strings.Join(append(r.reader.Problems, r.reader.Unrecognised...), "; ")
		findings = append(findings, f)
	}
	if n := r.counts.Ambiguous; n > 0 {
		message := fmt.Sprintf("%s of the %s could also be another server's", text.Count(n, "call"), which)
		findings = append(findings, rules.RunUnjudged.Finding("", "", message, which, whichServer))
	}
	if n := r.counts.Results.Unjudged; n > 0 {
		message := fmt.Sprintf("%s in the %s could not be unwrapped", text.Count(n, "result"), which)
		findings = append(findings, rules.RunUnjudged.Finding("", "", message, which, "wrapped"))
	}
	if n := r.runs.Blind(); n > 0 {
		message := fmt.Sprintf("no call has an outcome in %s of the %s", text.Count(n, "run"), which)
		findings = append(findings, rules.RunUnjudged.Finding("", "", message, which, "outcome"))
	}
	return findings
}

// A runFinding is what one rule says of some runs, by the signal of the first.
type runFinding struct {
	rule   *rules.Rule
	lead   string
	signal blame.Signal
	runs   int
}

func failedRunFindings(runs blame.Runs) []rules.Finding {
	var each []runFinding
	for _, run := range runs.List {
		each = append(each, runFinding{&rules.RunFailed, "", run.Signal, 1})
	}
	findings := foldByCause(each)
	if unlisted := runs.Failed - len(runs.List); unlisted > 0 {
		findings = append(findings, rules.RunFailed.Finding("", "", text.Count(unlisted, "more run")+" failed"))
	}
	return findings
}

// foldByCause makes one finding of the runs that failed alike. Its id does not depend on the traces.
func foldByCause(each []runFinding) []rules.Finding {
	type cause struct{ rule, tool, signature, field string }
	causeOf := func(f runFinding) cause { return cause{f.rule.ID, f.signal.Tool, f.signal.Signature, f.signal.Field} }
	var findings []rules.Finding
	for _, group := range report.GroupBy(each, causeOf) {
		first := group.Items[0]
		runs := 0
		for _, item := range group.Items {
			runs += item.runs
		}
		s := first.signal
		f := first.rule.Finding(s.Tool, "", first.lead+s.Evidence, s.Signature, s.Field)
		f.Detail = fmt.Sprintf("%s, at the %s layer; see %s:%d", text.Count(runs, "run"), s.Layer, s.File, s.Line)
		findings = append(findings, f)
	}
	return findings
}

// compareRuns reads the original traces, and says what became of their runs in r's.
func (r *replayer) compareRuns(ctx context.Context, files []string, outcome *report.Server) error {
	original, err := r.readOriginals(ctx, files)
	if err != nil {
		return fmt.Errorf("--original: %w", err)
	}
	compared, err := blame.Compare(original.runs, r.runs)
	if err != nil {
		return err
	}
	compared.Mask(r.masker)
	data, err := json.Marshal(compared)
	if err != nil {
		return err
	}
	detail := report.Detail{Key: "compared", JSON: data, Sections: []report.Section{compared.Section()}}
	outcome.Details = append(outcome.Details, detail)
	r.found = append(r.found, r.unjudgedRuns("traces")...)
	r.found = append(r.found, original.unjudgedRuns("original traces")...)
	r.found = append(r.found, comparisonFindings(compared)...)
	return nil
}

// readOriginals follows the runs of other traces, by the contracts that r has.
func (r *replayer) readOriginals(ctx context.Context, files []string) (*replayer, error) {
	same := r.setup
	same.collect = false
	same.shapes = resultShapes{}
	original := newReplayer(same)
	original.rivals = r.rivals
	files, err := traceFiles(contract.Store{}, r.name, Options{Traces: files})
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if err := original.readFile(ctx, file); err != nil {
			return nil, err
		}
	}
	return original, original.endTraces()
}

func comparisonFindings(compared blame.Comparison) []rules.Finding {
	if len(compared.List) == 0 && compared.StillPassing == 0 {
		const message = "no new run is like any of the original ones, so nothing was compared"
		return []rules.Finding{rules.RunNotPlayed.Finding("", "", message)}
	}
	var each []runFinding
	for _, o := range compared.List {
		signal := *cmp.Or(o.After, o.Before)
		switch o.Verdict {
		case blame.StillFailing:
			each = append(each, runFinding{&rules.RunStillFails, "still failing: ", signal, o.Runs})
		case blame.NewlyFailing:
			each = append(each, runFinding{&rules.RunNewlyFails, "newly failing: ", signal, o.Runs})
		case blame.Unverified:
			const lead = "only a made-up answer shows this fixed (replay --live on the new trace settles it); it was: "
			each = append(each, runFinding{&rules.RunUnverified, lead, signal, o.Runs})
		case blame.NotPlayed:
			each = append(each, runFinding{&rules.RunNotPlayed, "no new run played this: ", signal, o.Runs})
		}
	}
	return foldByCause(each)
}
