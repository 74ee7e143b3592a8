package rules

import (
	"context"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
)

// A Verdict is what was decided of some findings. It holds no secret.
type Verdict struct {
	// Step is the comparison that found them. It is zero if there was none.
	Step
	// Findings are worst first, in an order that depends only on them.
	Findings []Finding
	// Silenced holds the findings whose rule the policy turned off. They fail
	// nothing, but they still count for Drifted and Bump.
	Silenced []Finding
}

// Check judges the step from old to new: it is [Find], and then [Decide] with no evidence.
// If nothing can be compared, the one finding says so, and is breaking whatever the policy.
func Check(old, new *contract.Snapshot, p Policy) Verdict {
	verdict, _ := CheckContext(context.Background(), old, new, p) // that context never ends
	return verdict
}

// CheckContext is [Check], and returns the context's error as soon as that ends.
// The snapshots may then still be read for a moment, so they must not be changed.
func CheckContext(ctx context.Context, old, new *contract.Snapshot, p Policy) (Verdict, error) {
	step, err := Find(ctx, old, new, p)
	if err != nil {
		return Verdict{Findings: unreadable(err)}, ctx.Err()
	}
	return step.Decide(p, Evidence{}), nil
}

// Lint returns every defect of a snapshot: it is [Defects], and then [Decide] with no evidence.
func Lint(snapshot *contract.Snapshot, p Policy) []Finding {
	findings, _ := LintContext(context.Background(), snapshot, p) // that context never ends
	return findings
}

// LintContext is [Lint], and ends as [CheckContext] does.
func LintContext(ctx context.Context, snapshot *contract.Snapshot, p Policy) ([]Finding, error) {
	defects, err := Defects(ctx, snapshot, p)
	if err != nil {
		return unreadable(err), ctx.Err()
	}
	return Decide(defects, p, Evidence{}).Findings, nil
}

// Breaking returns the breaking findings that nothing excuses.
func (v Verdict) Breaking() []Finding {
	var breaking []Finding
	for _, f := range v.Findings {
		if f.Fails() {
			breaking = append(breaking, f)
		}
	}
	return breaking
}

// Bump returns the version step that the changes need: "major", "minor", "patch", or "" if nothing
// changed. A break that was waived, deprecated in time, turned off or given a lower severity calls
// for a minor one; no policy lowers the step further.
func (v Verdict) Bump() string { return v.bump().String() }

func (v Verdict) bump() bump { return max(v.leastBump, greatestBump(v.Findings)) }

// News is what a step means to a server's users, under the headings of release notes.
type News struct {
	Breaking, Deprecated, Added, Changed []Finding
}

// forUsers returns the finding with its caveat as caveatForUsers has it.
func (f Finding) forUsers() Finding {
	if f.Change != nil && f.Change.Branch != "" {
		c := change{Change: *f.Change}
		f.Message = strings.Replace(f.Message, c.caveat(), c.caveatForUsers(), 1)
		f.Caveat = strings.TrimSpace(strings.Replace(" "+f.Caveat, c.caveat(), c.caveatForUsers(), 1))
	}
	return f
}

// News sorts the verdict's changes for release notes. It leaves defects out. A change
// that the policy turned off is among them, since the server's users still meet it.
func (v Verdict) News() News {
	var news News
	for _, f := range slices.Concat(v.Findings, v.Silenced) {
		r := byID()[f.Rule]
		f = f.forUsers()
		switch {
		case r.ID == deprecated.ID:
			news.Deprecated = append(news.Deprecated, f)
		case f.Change == nil && !r.meansDrift:
		case f.breaks || r.Severity == Breaking:
			news.Breaking = append(news.Breaking, f)
		case r.feature:
			news.Added = append(news.Added, f)
		default:
			news.Changed = append(news.Changed, f)
		}
	}
	// A description is often how a thing is deprecated, and is then no news of its own.
	told := map[spot]bool{}
	for _, f := range news.Deprecated {
		told[spotOf(f.Tool, f.Path).Join("description")] = true
	}
	news.Changed = slices.DeleteFunc(news.Changed, func(f Finding) bool { return told[spotOf(f.Tool, f.Path)] })
	return news
}
