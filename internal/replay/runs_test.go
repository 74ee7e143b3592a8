package replay

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/replay/blame"
	"github.com/mcpdrift/mcpdrift/rules"
)

// follow tracks runs, which are scripts with | between them and ; between their calls.
func follow(t testing.TB, runs string) *blame.Tracker {
	t.Helper()
	pins := releases(t)
	settings := config.Replay{Budgets: map[string]config.Budget{"add": 2}}
	r := newReplayer(setup{name: "notes", pins: pins, pin: 1, against: pins[1], config: settings, compare: true})
	for i, run := range strings.Split(runs, "|") {
		for _, c := range script(strings.ReplaceAll(run, ";", "\n")) {
			c.Server = "notes"
			c.Run = fmt.Sprint(i)
			r.add(c)
		}
	}
	r.runs.Close()
	return r.runs
}

func TestCompareRuns(t *testing.T) {
	const (
		limited  = `get {"id":1} -> rate limit exceeded`
		retried  = limited + `; get {"id":1}`
		drifted  = `search {"q":"a","sort":"relevance"} -> invalid arguments`
		loneSort = `search {"sort":"relevance"} -> invalid arguments`
		plain    = `search {"q":"a"}`
		notFound = `get {"id":9} -> not found`
		password = `add {"text":"a","password":"%s"}`
	)
	for name, c := range map[string]struct{ original, again, want string }{
		"a retry":                    {limited, retried, "fixed"},
		"no change":                  {limited, limited, "still"},
		"the limit was not met":      {limited, `get {"id":1}`, "unplayed unmatched"},
		"another failure was met":    {limited, `get {"id":1} -> unauthorized`, "unplayed newly"},
		"the retry has no reply":     {limited, limited + `; get {"id":1} -> ?`, "still"},
		"it fails further on":        {limited, retried + ";" + notFound, "still"},
		"one of two reruns fails":    {limited, retried + "|" + limited, "still"},
		"runs that were alike":       {limited + "|" + limited, retried, "fixed fixed"},
		"another task's call":        {`get {"id":2} -> rate limit exceeded`, retried, "unplayed unmatched"},
		"another way to the failure": {`search {"q":"a"};` + limited, `search {"q":"b"};` + retried, "unplayed unmatched"},
		"one of two tasks": {
			`search {"q":"a"};` + limited + `| search {"q":"b"};` + limited, `search {"q":"b"};` + retried, "fixed unplayed",
		},
		"a later outage is not met": {drifted + ";" + limited, `search {"q":"a"}`, "unplayed unmatched"},
		"beside a healthy run":      {`get {"id":1} |` + limited, retried, "fixed"},

		"a corrected call":             {drifted, `search {"q":"a","sort":"date"}`, "fixed"},
		"a dropped argument":           {drifted, `search {"q":"a"}`, "fixed"},
		"a correction with no reply":   {drifted, `search {"q":"a"} -> ?`, "unplayed unmatched"},
		"another query":                {drifted, `search {"q":"b"}`, "unplayed unmatched"},
		"the old contract was served":  {drifted, `search {"q":"a","sort":"relevance"}`, "unplayed unmatched"},
		"only the healthy task is run": {drifted + "|" + plain, plain, "unplayed passing"},
		"both tasks are run":           {drifted + "|" + plain, plain + "|" + plain, "fixed passing"},
		"a tool that never was":        {`fetch {"id":1} -> unknown tool`, `get {"id":1}`, "fixed"},
		"a lone argument, retyped":     {`get {"id":"7"} -> invalid arguments`, `get {"id":7}`, "fixed"},
		"a lone argument, replaced":    {`get {"id":"7"} -> invalid arguments`, `get {"id":8}`, "unplayed unmatched"},
		"a lone argument, renamed":     {`get {"note":7} -> invalid arguments`, `get {"id":7}`, "fixed"},
		"renamed and replaced":         {`get {"note":7} -> invalid arguments`, `get {"id":8}`, "unplayed unmatched"},
		"a lone argument, supplied":    {`get {} -> invalid arguments`, `get {"id":8}`, "fixed"},
		"a lone choice":                {loneSort, `search {"sort":"date"}`, "fixed"},
		"a lone choice, dropped":       {loneSort, `search {}`, "fixed"},
		"a lone choice, another task":  {loneSort, `search {"q":"b","sort":"date"}`, "unplayed unmatched"},
		"no tool, and no arguments":    {`fetch {} -> unknown tool`, `get {"id":1}`, "unplayed unmatched"},
		"a failure with no cause":      {notFound, `get {"id":1}`, "unplayed unmatched"},
		"no arguments on record":       {`get -> rate limit`, `get -> rate limit; get`, "unplayed unmatched"},
		"masked on one side": {
			fmt.Sprintf(password, "[masked]") + ";" + limited, fmt.Sprintf(password, "hunter2hunter2") + ";" + retried, "fixed",
		},

		"a loop is left":   {`status {}; status {}; status {}`, `status {}`, "fixed"},
		"a budget is kept": {`status {}; add {"text":"a"}; add {"text":"b"}; add {"text":"c"}`, `status {}; add {}`, "fixed"},
		"a new contract":   {`search {"q":"a","sort":"relevance"}; status {}`, drifted, "newly"},
		"nothing changed":  {`status {}`, `status {}`, "passing"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := blame.Compare(follow(t, c.original), follow(t, c.again))
			if err != nil {
				t.Fatal(err)
			}
			words := strings.Repeat("fixed ", got.Fixed) + strings.Repeat("still ", got.StillFailing) +
				strings.Repeat("unplayed ", got.NotPlayed) + strings.Repeat("newly ", got.NewlyFailing) +
				strings.Repeat("passing ", got.StillPassing) + strings.Repeat("unmatched ", got.Unmatched)
			if strings.TrimSpace(words) != c.want {
				t.Errorf("got %s, want %s", words, c.want)
			}
		})
	}
}

func TestComparingNothingIsAFinding(t *testing.T) {
	compared, err := blame.Compare(follow(t, `status {}`), follow(t, `get {"id":1}`))
	if findings := comparisonFindings(compared); err != nil || len(findings) != 1 {
		t.Errorf("got %v, %v", findings, err)
	}
}

// manyRuns returns n runs that open alike, and then make a call that holds their number.
func manyRuns(n int, call string) string {
	runs := make([]string, n)
	for i := range runs {
		runs[i] = "status {};" + fmt.Sprintf(call, i)
	}
	return strings.Join(runs, "|")
}

const (
	wrongID = `get {"id":"%d"} -> invalid arguments`
	rightID = `get {"id":%d}`
)

func TestEachOfManyLikeTasksNeedsItsRerun(t *testing.T) {
	got, err := blame.Compare(follow(t, manyRuns(300, wrongID)), follow(t, manyRuns(299, rightID)))
	if err != nil || got.Fixed != 299 || got.NotPlayed != 1 {
		t.Errorf("%d are fixed and %d not played: %v", got.Fixed, got.NotPlayed, err)
	}
}

func BenchmarkCompareRuns(b *testing.B) {
	const runs = 100_000 // of two calls, which is the limit
	original := follow(b, manyRuns(runs, wrongID))
	again := follow(b, manyRuns(runs, rightID))
	for b.Loop() {
		if got, err := blame.Compare(original, again); err != nil || got.Fixed != runs {
			b.Fatalf("%d are fixed: %v", got.Fixed, err)
		}
	}
}

func TestAGateOnRunsLeavesAnUnusedChangeAlone(t *testing.T) {
	pins := releases(t)
	policy := rules.Policy{Severities: map[string]rules.Severity{"tool-removed": rules.Breaking}}
	drift := testenv.Must(rules.Find(t.Context(), pins[0].Snapshot, pins[1].Snapshot, policy))
	r := newReplayer(setup{name: "notes", pins: pins[:1], against: pins[1], policy: policy, drift: drift})
	var p played
	err := cmp.Or(r.read("trace", strings.NewReader(messages("status {}"))), r.endTraces(),
		r.gateRuns(t.Context(), Options{FailOnFailedRuns: true}, &p.Server), r.report(&p.Server))
	if got := p.lines("tool-removed"); err != nil || !strings.HasPrefix(got, "info ") {
		t.Errorf("got %q, %v", got, err)
	}
}
