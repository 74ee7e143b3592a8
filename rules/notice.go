package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// A Notice is how long something is deprecated before it is removed.
type Notice struct {
	Days     int
	Releases int // that had it as deprecated
}

// describe words the parts of n that a policy asks about, as in "90 days and 2 releases".
func (n Notice) describe(asked Notice) string {
	var parts []string
	if asked.Days > 0 {
		parts = append(parts, text.Count(n.Days, "day"))
	}
	if asked.Releases > 0 {
		parts = append(parts, text.Count(n.Releases, "release"))
	}
	return strings.Join(parts, " and ")
}

func (n Notice) reaches(asked Notice) bool {
	return n.Days >= asked.Days && n.Releases >= asked.Releases
}

// A Period is a stretch of a server's past in which one contract was its baseline.
type Period struct {
	Snapshot *contract.Snapshot
	Start    time.Time // zero if it is only now beginning
	Releases int       // made during it
}

// A Past is what a server has been, as far as deprecations go.
type Past struct {
	Baseline *contract.Snapshot // the contract from which something is removed
	Periods  []Period           // oldest first
}

// Removes reports whether the step removes or renames something, so that the server's past may matter.
func (s Step) Removes() bool { return slices.ContainsFunc(s.Found, Finding.removesName) }

// retirement says whether a removal had the notice that a policy asks for, and how much it had.
func (past Past) retirement(removal *diff.Change, p Policy) (isDue bool, remark string) {
	asked := p.Deprecation
	given, wasDeprecated := past.noticeOf(removal, p.now())
	switch {
	case !wasDeprecated:
		return false, fmt.Sprintf("It was not deprecated first; the policy asks for %s.", asked.describe(asked))
	case !given.reaches(asked):
		const format = "It was deprecated for %s; the policy asks for %s."
		return false, fmt.Sprintf(format, given.describe(asked), asked.describe(asked))
	}
	return true, "deprecated for " + given.describe(asked)
}

// noticeOf returns how long something was deprecated, without a break, before it was removed.
//
// If the baseline has it as deprecated, those who still use that contract have been on notice
// until now. Otherwise the notice ended with the pin that removed it.
func (past Past) noticeOf(removal *diff.Change, now time.Time) (given Notice, wasDeprecated bool) {
	stateIn := func(s *contract.Snapshot) (isDeprecated, exists bool) {
		item := itemNamed(tool.Lists(s.Union())[0], itemKey{removal.List, removal.Item})
		isDeprecated, exists = deprecations(item)[removal.Path]
		return isDeprecated, exists
	}
	stillOnNotice, _ := stateIn(past.Baseline)
	start := now
	end := now
	for _, period := range slices.Backward(past.Periods) {
		isDeprecated, exists := stateIn(period.Snapshot)
		if !isDeprecated && (exists || wasDeprecated) {
			break
		}
		if isDeprecated {
			wasDeprecated = true
			given.Releases += period.Releases
		}
		if !period.Start.IsZero() {
			start = period.Start
		}
		if !exists && !stillOnNotice {
			end = start
		}
	}
	given.Days = max(0, int(end.Sub(start)/(24*time.Hour)))
	return given, wasDeprecated
}
