package check

import (
	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/internal/server"
	"github.com/mcpdrift/mcpdrift/rules"
)

// compared returns the outcome of comparing two lists.
func compared(old, new *contract.Snapshot, verdict rules.Verdict) report.Server {
	return report.Server{
		Findings:  verdict.Findings,
		Silenced:  len(verdict.Silenced) + len(verdict.Masked),
		Patches:   verdict.Patches,
		Added:     verdict.Added,
		Sides:     verdict.Sides(),
		Bump:      verdict.Bump(),
		Drifted:   verdict.Drifted(),
		Tools:     len(new.Tools),
		OldTokens: tokens(old),
		NewTokens: tokens(new),
	}
}

// linted returns the outcome of judging one list by itself.
func linted(list *contract.Snapshot, policy rules.Policy) report.Server {
	unweighed := policy
	unweighed.Severities = nil // so that Add can count what they silence
	outcome := report.Server{Tools: len(list.Tools), NewTokens: tokens(list)}
	outcome.Add(policy, rules.Lint(list, unweighed)...)
	return outcome
}

// failed returns the outcome of an error that came before any server was reached.
func failed(err error) report.Server {
	return report.Server{Error: server.Failure(err, nil)}
}

// tokens estimates what the parts of a list that reach a model cost it.
func tokens(list *contract.Snapshot) int {
	size := 0
	for _, item := range list.Tools {
		t := tool.New(item)
		size += len(t.Name) + len(t.Description()) + jsonv.Size(t.Raw(tool.Input))
	}
	return text.Tokens(size)
}
