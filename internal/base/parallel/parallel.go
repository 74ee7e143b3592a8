// Package parallel spreads independent work over the processors.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Map returns f of each item, in order.
func Map[In, Out any](items []In, f func(In) Out) []Out {
	return MapN(runtime.GOMAXPROCS(0), items, f)
}

// MapN is Map with at most n calls at a time.
func MapN[In, Out any](n int, items []In, f func(In) Out) []Out {
	out := make([]Out, len(items))
	var taken atomic.Int64
	work := func() {
		for {
			i := int(taken.Add(1)) - 1
			if i >= len(items) {
				return
			}
			out[i] = f(items[i])
		}
	}
	var workers sync.WaitGroup
	for range min(n, len(items)) - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()
	return out
}
