package server

import (
	"context"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/cancellable"
	"github.com/mcpdrift/mcpdrift/rules"
)

// StoppedError is that of package cancellable.
type StoppedError = cancellable.StoppedError

// Compute runs a long computation, and returns a StoppedError as soon as ctx
// ends. The job may then run on, so it must write nothing, to files or to what the caller uses.
func Compute[T any](ctx context.Context, job func() (T, error)) (T, error) {
	result, err := cancellable.Do(ctx, job)
	if ctx.Err() != nil {
		var none T
		return none, cancellable.Err(ctx)
	}
	return result, err
}

// Check is [rules.Check], and ends as [Compute] does.
func Check(ctx context.Context, old, new *contract.Snapshot, policy rules.Policy) (rules.Verdict, error) {
	return Compute(ctx, func() (rules.Verdict, error) { return rules.CheckContext(ctx, old, new, policy) })
}

// OfflineDeadline returns the context for work on saved lists. Only a timeout that the user gave applies to it.
func (p *Project) OfflineDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	if p.Timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, p.Timeout)
}
