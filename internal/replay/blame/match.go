package blame

import (
	"fmt"
	"maps"
	"slices"
)

// A task is the original runs that took the same way to the same end. Runs share no id with
// their reruns, so a task is known by its calls, and one rerun stands for all its runs.
type task struct {
	runs []*runLog
	// priorCalls holds the calls that led up to the failure, or all of them if there was none.
	priorCalls map[uint64]bool
	// failedCalls are the calls at which the runs went wrong, which a rerun must face.
	failedCalls []loggedCall
	reruns      []*rerun
}

func (t *task) failed() bool { return t.runs[0].failed() }

// A rerun is a run of the new traces.
type rerun struct {
	*runLog
	byCall map[uint64][]loggedCall
}

func newRerun(t *runLog) *rerun {
	r := &rerun{runLog: t, byCall: map[uint64][]loggedCall{}}
	for _, f := range t.calls {
		if f.call != 0 {
			r.byCall[f.call] = append(r.byCall[f.call], f)
		}
	}
	return r
}

// tasksOf groups the original runs, in the order in which they began.
func tasksOf(originals []*runLog) []*task {
	var tasks []*task
	known := map[string]*task{}
	for _, original := range originals {
		t := newTask(original)
		key := t.key()
		if known[key] == nil {
			known[key] = t
			tasks = append(tasks, t)
		}
		known[key].runs = append(known[key].runs, original)
	}
	return tasks
}

func newTask(original *runLog) *task {
	t := &task{priorCalls: map[uint64]bool{}}
	for _, f := range original.calls {
		switch {
		case isFailedCall(f, original.signals):
			t.failedCalls = append(t.failedCalls, f)
		case !original.failed():
			t.priorCalls[f.call] = true
		case f.number < original.signals[0].Call && !f.failed():
			t.priorCalls[f.call] = true
		}
	}
	// To keep to a budget is to leave calls out, so only the first is asked for.
	if original.failed() && original.signals[0].Signature == overBudget.name {
		clear(t.priorCalls)
		t.failedCalls = original.calls[:1]
	}
	return t
}

// isFailedCall reports whether a call is the cause of its run's failure, or met a later fault of the server's.
func isFailedCall(f loggedCall, signals []Signal) bool {
	for i, s := range signals {
		if s.Call == f.number && (i == 0 || s.Layer == Environment) {
			return true
		}
	}
	return false
}

func (t *task) key() string {
	key := fmt.Sprint(slices.Sorted(maps.Keys(t.priorCalls)))
	for _, failedCall := range t.failedCalls {
		key += fmt.Sprint(" ", failedCall.call, failedCall.failure)
	}
	return key
}

// A likeness says how well a rerun stands for a task.
type likeness struct {
	plays    bool // it can stand for the task at all
	failures int  // those of the task that it met again
	calls    int  // those of the task that it made, or corrected
}

func (t *task) likeness(r *rerun) likeness {
	l := likeness{calls: countShared(t.priorCalls, r.byCall)}
	if !t.failed() { // a rerun that fails may stop anywhere
		l.plays = r.byCall[t.runs[0].calls[0].call] != nil
		return l
	}
	if l.calls < len(t.priorCalls) {
		return l
	}
	for _, failedCall := range t.failedCalls {
		repeated := slices.ContainsFunc(r.byCall[failedCall.call], func(f loggedCall) bool { return f.repeats(failedCall) })
		if repeated && failedCall.failed() {
			l.failures++
		}
		if repeated || slices.ContainsFunc(r.calls, func(f loggedCall) bool { return f.corrects(failedCall) }) {
			l.calls++
		}
	}
	l.plays = l.calls == len(t.priorCalls)+len(t.failedCalls)
	return l
}

// countShared counts the calls that two sets both have, in the time of the smaller.
func countShared[A, B any](a map[uint64]A, b map[uint64]B) int {
	if len(b) < len(a) {
		return countShared(b, a)
	}
	shared := 0
	for call := range a {
		if _, ok := b[call]; ok {
			shared++
		}
	}
	return shared
}

// An indexKey is the hash of a call, an argument or a value, by which a rerun leads to tasks.
type indexKey = uint64

// anyRun is a key that every rerun has.
const anyRun indexKey = 1

// maxPerKey bounds the tasks that one key leads to at a time. A rerun's rarer keys lead to its own.
const maxPerKey = 100

// A taskIndex finds the tasks that a rerun may stand for, by their positions in tasks.
type taskIndex struct {
	tasks []*task
	byKey map[indexKey][]int
}

// indexKeys returns those that every rerun of a failed task has. For another task, a rerun has some of them.
func (t *task) indexKeys() []indexKey {
	indexKeys := slices.Sorted(maps.Keys(t.priorCalls))
	for _, failedCall := range t.failedCalls {
		if failedCall.correction != nil {
			indexKeys = append(append(indexKeys, failedCall.correction.indexKeys...), anyRun)
		} else {
			indexKeys = append(indexKeys, failedCall.call)
		}
	}
	return indexKeys
}

// bareCalls returns the calls without arguments that correct a failed call, though they lack its keys.
func (t *task) bareCalls() []indexKey {
	var calls []indexKey
	for _, failedCall := range t.failedCalls {
		if failedCall.correction != nil && failedCall.correction.mayBeBare {
			calls = append(calls, hashCall(failedCall.tool, "{}"))
		}
	}
	return calls
}

func (r *rerun) indexKeys() []indexKey {
	indexKeys := []indexKey{anyRun}
	for _, f := range r.calls {
		indexKeys = append(append(indexKeys, f.call), f.keys.indexKeys...)
	}
	slices.Sort(indexKeys)
	return slices.Compact(indexKeys)
}

func newTaskIndex(tasks []*task) taskIndex {
	index := taskIndex{tasks: tasks, byKey: map[indexKey][]int{}}
	uses := map[indexKey]int{}
	for _, t := range tasks {
		for _, c := range t.indexKeys() {
			uses[c]++
		}
	}
	for i, t := range tasks {
		if t.failed() {
			rarest := slices.MinFunc(t.indexKeys(), func(a, b indexKey) int { return uses[a] - uses[b] })
			index.file(i, rarest, t.failedCalls[0].call)
			index.file(i, t.bareCalls()...)
		}
	}
	// These come last, so that they crowd no failed task out.
	for i, t := range tasks {
		if !t.failed() {
			index.file(i, t.indexKeys()...)
		}
	}
	return index
}

func (index taskIndex) file(position int, indexKeys ...indexKey) {
	for _, c := range indexKeys {
		index.byKey[c] = append(index.byKey[c], position)
	}
}

// follow returns the tasks that a key leads to. Among too many, those that have a rerun make way.
func (index taskIndex) follow(c indexKey) []int {
	filed := index.byKey[c]
	for len(filed) > maxPerKey && index.tasks[filed[0]].reruns != nil {
		filed = filed[1:]
		index.byKey[c] = filed
	}
	return filed[:min(len(filed), maxPerKey)]
}

// best returns the one task that a rerun stands for, or nil.
func (index taskIndex) best(r *rerun) *task {
	var candidates []int
	for _, c := range r.indexKeys() {
		candidates = append(candidates, index.follow(c)...)
	}
	slices.Sort(candidates)
	var best *task
	var bestRank []int
	for _, i := range slices.Compact(candidates) {
		t := index.tasks[i]
		l := t.likeness(r)
		if rank := t.rank(l); l.plays && slices.Compare(rank, bestRank) > 0 {
			best = t
			bestRank = rank
		}
	}
	return best
}

// rank orders the tasks that one rerun could stand for. Where all else is equal it goes to one
// that never failed, since it would be no proof of a fix.
func (t *task) rank(l likeness) []int {
	waiting := len(t.reruns) == 0 || !t.failed() && len(t.reruns) < len(t.runs)
	return []int{l.failures, oneIf(waiting), l.calls, oneIf(!t.failed())}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
