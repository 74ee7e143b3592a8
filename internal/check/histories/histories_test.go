// Package histories attacks the gates of pull requests and releases with generated histories in real git.
//
// A simulated maintainer changes servers, runs the built command, and follows its advice or does not. The oracle knows
// what each commit served and which releases were published. It shares no code with the gate.
package histories

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

var (
	count   = flag.Uint64("histories", 10, "how many histories TestHistories draws")
	first   = flag.Uint64("first", 0, "the seed of its first history")
	program = flag.String("program", "", "the mcpdrift to attack, in place of a build of this tree")
	keep    = flag.String("keep", "", "a folder in which to keep each history's repository and transcript")
)

func TestHistories(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the server is a shell script")
	}
	testenv.Need(t, "git", "sh")
	mcpdrift := *program
	if mcpdrift == "" {
		mcpdrift = testenv.Build(t, "./cmd/mcpdrift")
	}
	counts := &tally{counts: map[string]int{}}
	t.Cleanup(func() { counts.log(t) })
	for seed := *first; seed < *first+*count; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			counts.add("histories")
			newMaintainer(newRepository(t, mcpdrift, cmp.Or(*keep, t.TempDir()), counts), seed).work()
		})
	}
}

// tally counts what happened in all histories, by kind.
type tally struct {
	mutex  sync.Mutex
	counts map[string]int
}

func (c *tally) add(kind string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.counts[kind]++
}

func (c *tally) log(t *testing.T) {
	for _, kind := range slices.Sorted(maps.Keys(c.counts)) {
		t.Logf("%6d  %s", c.counts[kind], kind)
	}
}
