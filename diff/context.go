package diff

import (
	"context"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/cancellable"
)

// CompareContext is [Compare], and returns the context's error as soon as that ends.
// The snapshots may then still be read for a moment, so they must not be changed.
func CompareContext(ctx context.Context, old, new *contract.Snapshot, options Options) (Result, error) {
	options.Stop = ctx.Done()
	result, _ := cancellable.Do(ctx, func() (Result, error) { return Compare(old, new, options), nil })
	if ctx.Err() != nil {
		return Result{}, ctx.Err()
	}
	return result, nil
}

func (o Options) stopped() bool {
	select {
	case <-o.Stop:
		return true
	default:
		return false
	}
}
