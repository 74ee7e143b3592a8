// Package memory paces the garbage collector by the size of the input.
//
// A list stays in memory to the end of a run, and each collection walks it again.
// So the collector runs seldom, and more often only near the bound that
// bench/README.md states: 50 times the input plus 100 MB.
package memory

import (
	"bytes"
	"math"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// The runtime's share of the bound. The rest is for the program's code, and for
// what is allocated while a collection is under way.
const (
	perInputByte = 45
	base         = 68e6
)

// Between two collections the heap may grow by room, kept within two percentages of what is in use.
const (
	room         = 60e6
	leastPercent = 100
	mostPercent  = 800 // puts the first collection at 32 MB, which most runs never reach
)

// interval is how often the pace is revised.
const interval = 20 * time.Millisecond

var input atomic.Int64

// NoteInput counts JSON that is about to be decoded. It has no effect without [FollowInput].
// Spaces are left out, so that a list gets no more memory for being indented.
func NoteInput(data []byte) { input.Add(int64(len(data) - bytes.Count(data, []byte(" ")))) }

// FollowInput paces the collector for the rest of the process, so it is for a
// program's main to call. It leaves alone a collector that the user has set.
func FollowInput() { follow(func(live int64) pace { return paceFor(input.Load(), live) }) }

// FollowStream is FollowInput for a program that streams its input. That keeps little
// alive, so by default the collector would run after every few megabytes.
func FollowStream() {
	follow(func(live int64) pace { return pace{percent: percentFor(live), limit: math.MaxInt64} })
}

// follow keeps the collector at the pace that is wanted for the bytes in use.
func follow(wantedFor func(live int64) pace) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	current := wantedFor(0)
	current.apply()
	go func() {
		for range time.Tick(interval) {
			if wanted := wantedFor(liveHeap()); wanted != current {
				wanted.apply()
				current = wanted
			}
		}
	}()
}

// A pace holds the collector's two settings.
type pace struct {
	percent int
	limit   int64
}

// paceFor returns the pace for so many bytes of input, and of heap in use. The limit
// gives way to a heap that is too large for it, or the collector would run without a pause.
func paceFor(input, live int64) pace {
	return pace{percent: percentFor(live), limit: max(perInputByte*input+base, live+live/8)}
}

func percentFor(live int64) int {
	return int(min(max(100*room/max(live, 1), leastPercent), mostPercent))
}

func (p pace) apply() {
	debug.SetGCPercent(p.percent)
	debug.SetMemoryLimit(p.limit)
}

// liveHeap returns the bytes that the last collection found in use.
func liveHeap() int64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
