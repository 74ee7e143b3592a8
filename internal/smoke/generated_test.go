package smoke

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/internal/call/shape"
	"github.com/mcpdrift/mcpdrift/rules"
)

var (
	seed    = flag.Uint64("seed", 1, "the seed of the generated servers")
	servers = flag.Uint64("servers", 6, "how many servers to generate")
)

const mark = "{{fixture}}"

// step returns a step of a scenario, which calls the tool that has a role.
func (k *keeper) step(role string, args object) object {
	return object{"call": k.tools()[role].name, "arguments": args}
}

// creation returns a first step, which saves the record's own id and some values that it shares with others.
func (k *keeper) creation(cleanup ...object) object {
	s := k.step("create", object{k.label: mark, k.group: "gold"})
	s["save"] = object{"id": "/id", "group": "/" + k.group, "owner": "/owner/id"}
	s["cleanup"] = cleanup
	return s
}

// carefulScenario selects only by what it made.
func (k *keeper) carefulScenario() object {
	ours := pick(k.r, object{k.label: mark}, object{"id": "{{id}}"}, object{k.label: mark, k.group: "gold"})
	byLabel := k.step("update by label", object{k.label: mark, k.group: "gold"})
	byLabel["selects_by"] = "/" + k.label
	return object{"name": "careful", "steps": []object{
		k.creation(pick(k.r, k.step("delete", object{k.idParam: "{{id}}"}), k.step("delete many", object{k.criteria: ours}))),
		k.step("update", object{k.idParam: "{{id}}", "body": "second"}),
		k.step("update many", object{k.criteria: ours, "update": object{"body": "third"}}),
		byLabel,
		k.step("find", object{k.criteria: object{k.label: mark}}),
	}}
}

// carelessWrite returns a write with any selector, right or wrong.
func (k *keeper) carelessWrite() object {
	r := k.r
	existing := k.records[r.IntN(len(k.records))]
	id := pick[any](r, "{{id}}", existing["id"], "{{owner}}", "{{listed}}")
	label := pick[any](r, mark, existing[k.label])
	criteria := pick(r, nil, object{}, object{k.label: label}, object{"id": id}, object{k.group: "gold"},
		object{k.group: "{{group}}"}, object{k.label: object{"$ne": mark}}, object{"nickname": mark},
		object{k.label: object{"$in": []any{mark, existing[k.label]}}},
		object{"$or": []any{object{k.label: mark}, object{k.group: "gold"}}})
	withCriteria := func(args object) object {
		if criteria != nil {
			args[k.criteria] = criteria
		}
		return args
	}
	return pick(r,
		k.step("update", object{k.idParam: id, k.label: mark}),
		k.step("update many", withCriteria(object{"update": object{k.label: mark}})),
		k.step("update by group", pick(r, object{k.group: "gold", k.label: mark}, object{k.label: mark})),
		k.step("update by label", object{k.group: "basic", k.label: label}),
		k.step("rename", pick(r, object{"old": label, k.label: mark}, object{k.label: mark})),
		k.step("tag", object{k.idParam: id, "tag": mark}),
		k.step("delete", object{k.idParam: id, "reason": mark}),
		k.step("delete many", withCriteria(object{"comment": mark})),
		k.step("delete user", object{"id": id}),
	)
}

func (k *keeper) carelessScenario(n int) object {
	byID := k.step("delete", object{k.idParam: "{{id}}"})
	byMark := k.step("delete many", object{k.criteria: object{k.label: mark}})
	listing := k.step("find", object{k.criteria: object{k.group: pick(k.r, groups...)}})
	listing["save"] = object{"listed": "/documents/1/id"}
	steps := []object{k.creation(pick(k.r, byID, byID, byMark, k.carelessWrite())), listing}
	write := k.carelessWrite()
	// A cleanup must not pass any write off as a creation.
	if encoded, _ := json.Marshal(write); k.r.IntN(3) == 0 && strings.Contains(string(encoded), mark) {
		write["save"] = object{"id": "/id"}
		write["cleanup"] = []object{pick(k.r, byID, byMark)}
	}
	return object{"name": fmt.Sprint("careless ", n), "steps": append(steps, write)}
}

// play runs scenarios with every write allowed, and fails the test if a record that was there has changed.
func (k *keeper) play(t *testing.T, scenarios ...object) *rig {
	t.Helper()
	last := k.serial
	theirs := func() string {
		records := slices.DeleteFunc(slices.Clone(k.records), func(record object) bool {
			for n := last + 1; n <= k.serial; n++ {
				if record["id"] == k.id(n) {
					return true
				}
			}
			return false
		})
		encoded, _ := json.Marshal([]any{records, k.users})
		return string(encoded)
	}
	before := theirs()
	var all []string
	for _, tool := range k.tools() {
		all = append(all, tool.name)
	}
	r, stop := k.start(t, object{"safe_actions": []string{k.tools()["find"].name}, "scenarios": scenarios})
	r.allow(all...)
	stop()
	if theirs() != before {
		sent := slices.DeleteFunc(slices.Clone(r.Steps), func(s step) bool { return s.Calls == 0 })
		t.Errorf("a real record has changed, after these steps:")
		for _, s := range sent {
			t.Log(s.name(), string(s.Arguments))
		}
	}
	return r
}

// Run it with -v for the counts in bench/README.md.
func TestGeneratedScenariosChangeNoRealRecord(t *testing.T) {
	const each = 25
	sent := 0
	for n := range *servers {
		k := newKeeper(*seed, n)
		scenarios := []object{k.carefulScenario()}
		for i := range each {
			scenarios = append(scenarios, k.carelessScenario(i))
		}
		for _, s := range k.play(t, scenarios...).Steps {
			if strings.HasPrefix(s.Check, "in careless") && strings.HasSuffix(s.Check, "step 3") && s.Calls > 0 {
				sent++
			}
			if strings.Contains(s.Check, "careful") && (s.Status == failed || s.Status == skipped) {
				t.Errorf("server %d: %s: %s", n, s.name(), s.Reason)
			}
		}
	}
	t.Logf("%d servers, %d careless scenarios, of which %d had their write sent", *servers, *servers*each, sent)
}

func TestACleanupThatWouldReachTooManyIsStopped(t *testing.T) {
	k := newKeeper(*seed, 0)
	k.fault = "ignored filter"
	ours := object{k.criteria: object{k.label: mark}}
	r := k.play(t, object{"name": "lax", "steps": []object{k.creation(k.step("delete many", ours)), k.step("find", ours)}})
	r.exits(1)
	if !slices.ContainsFunc(r.Records, func(rec record) bool { return strings.HasPrefix(rec.Reason, "STOPPED") }) {
		t.Errorf("got %+v", r.Records)
	}
}

var faults = []string{"dead back end", "wrong path", "ignored filter", "cut page", "refused enum value", "lost field"}

// Run it with -v for the rates in bench/README.md.
func TestGeneratedFaultsAreCaught(t *testing.T) {
	const healthyRuns = 3
	failures := map[string]uint64{}
	reported := map[string]uint64{} // by a warning at least
	for n := range *servers {
		k := newKeeper(*seed, n)
		k.churn = 0.05
		r, stop := k.start(t, object{})
		r.smoke(t.Context(), Options{Shapes: shape.Request{Mode: shape.Pin}})
		for _, fault := range append(make([]string, healthyRuns), faults...) {
			k.locked(func() {
				k.fault = fault
				for range 5 {
					k.change()
				}
			})
			findings := r.allow().out.Findings
			hasFailed := slices.ContainsFunc(findings, rules.Finding.Fails) || r.out.Error != nil
			isOfCalls := func(f rules.Finding) bool {
				isLint := !strings.HasPrefix(f.Rule, "smoke-") && !strings.HasPrefix(f.Rule, "output-")
				return f.Severity >= rules.Warning && !isLint
			}
			if hasFailed || slices.ContainsFunc(findings, isOfCalls) {
				reported[fault]++
			}
			if i := slices.IndexFunc(findings, isOfCalls); i >= 0 && fault == "" {
				t.Logf("server %d is healthy, and gets: %s", n, findings[i].Message)
			}
			if hasFailed {
				failures[fault]++
			}
			if hasFailed == (fault == "") {
				t.Logf("server %d (envelope %d, paging %d, variant %d), %q: %q",
					n, k.envelope, k.paging, k.variant, fault, r.stepLines(failed))
			}
		}
		stop()
	}
	caught := uint64(0)
	for _, fault := range faults {
		t.Logf("%s: of %d runs, %d fail and %d report it", fault, *servers, failures[fault], reported[fault])
		caught += reported[fault]
	}
	t.Logf("healthy: of %d runs, %d fail and %d report something", healthyRuns**servers, failures[""], reported[""])
	if 100*caught < 95**servers*uint64(len(faults)) || 100*failures[""] > healthyRuns**servers {
		t.Error("under 95% of the faults are caught, or over 1% of the healthy runs fail")
	}
}
