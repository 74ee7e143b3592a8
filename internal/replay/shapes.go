package replay

import (
	"cmp"
	"context"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/call/shape"
	"github.com/mcpdrift/mcpdrift/internal/replay/trace"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/server"
)

// resultShapes is what a replay knows of the shapes of results.
type resultShapes struct {
	pinned *shape.File
	// recorded is nil if nothing needs the recorded results' shapes.
	recorded *shape.Samples
}

func loadResultShapes(project *server.Project, name string, o Options) (resultShapes, error) {
	pinned, err := shape.Load(project.Store, name)
	if err != nil {
		return resultShapes{}, err
	}
	shapes := resultShapes{pinned: pinned}
	if pinned.Len() > 0 || o.Shapes.Mode != shape.Judge || o.Resend != nil {
		shapes.recorded = &shape.Samples{InOrder: true, Pinned: pinned}
	}
	return shapes, nil
}

// sampleResult keeps the shape of what a call gave back.
func (r *replayer) sampleResult(c *recordedCall) {
	if r.shapes.recorded == nil || c.Outcome != trace.Succeeded || c.Result == "" {
		return
	}
	t := cmp.Or(c.oldTools[c.Tool], c.newTools[c.Tool])
	arguments, _ := c.Decoded.JSON.(map[string]any)
	r.shapes.recorded.Add(t, arguments, recordedResult(c.Call.Call, c.output))
}

// A decodedOutput is the JSON that a call gave back, as [trace.Call.Output] finds it. The zero value is none.
type decodedOutput struct {
	value      any
	structured bool
}

func decodeOutput(c *trace.Call, jsonBlock string) decodedOutput {
	output, structured := c.Output()
	// A heading may have a block of its own, and so may each item of a list. What cannot be decoded is prose.
	value, _ := jsonv.DecodeString(cmp.Or(output, jsonBlock))
	return decodedOutput{value, structured}
}

// recordedResult returns a call's result, which is empty if none was recorded whole.
// It decodes the output unless that is given.
func recordedResult(c *trace.Call, output decodedOutput) shape.Result {
	if c.Outcome != trace.Succeeded || c.MadeUp() {
		return shape.Result{}
	}
	whole, jsonBlock := c.Text()
	if output.value == nil {
		output = decodeOutput(c, jsonBlock)
	}
	if output.value == nil && trace.IsCutJSON(whole) {
		return shape.Result{}
	}
	return shape.Result{
		JSON:             output.value,
		Structured:       output.structured,
		Text:             whole,
		MayLackStructure: !output.structured && c.Source != trace.Connection,
	}
}

// reviewShapes holds the recorded results to their pinned shapes, and pins them if that was asked for.
func (r *replayer) reviewShapes(ctx context.Context, o Options, outcome *report.Server) {
	if r.shapes.recorded == nil || len(o.Traces) == 0 { // saved calls have no results
		return
	}
	request := o.Shapes
	request.Rerun = slices.Concat([]string{"replay", o.Pin}, o.Traces, request.Rerun)
	request.WidenFlag = shape.SaveFlag
	request.Recorded = true
	if outcome.Error != nil {
		request.Mode = shape.Judge
	}
	var err error
	r.shapeReview, err = r.shapes.pinned.Review(ctx, r.shapes.recorded, request, r.masker)
	if err != nil && outcome.Error == nil {
		outcome.Error = report.Failure(err, r.masker)
	}
	if o.Resend == nil && o.Shapes.Mode == shape.Judge && !haveSameTools(r.against, r.pins[r.pin]) {
		const note = "Only recorded results were held to their shapes. To see what the new version returns, use --live."
		outcome.Notes = append(outcome.Notes, note)
	}
}

// reportShapes adds what became of the shapes to an outcome that has its findings.
func (r *replayer) reportShapes(outcome *report.Server) {
	summary := r.shapeReview.Summarize(outcome.Findings)
	outcome.Drifted = outcome.Drifted || summary.Drifted
	outcome.Notes = append(outcome.Notes, summary.Notes...)
	if summary.JSON != nil {
		section := report.Section{Title: summary.Title, Lines: summary.Lines}
		detail := report.Detail{Key: "resultShapes", JSON: summary.JSON, Sections: []report.Section{section}}
		outcome.Details = append(outcome.Details, detail)
	}
}
