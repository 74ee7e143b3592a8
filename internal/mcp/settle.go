package mcp

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/wait"
)

var (
	// settleWait is how long a list must keep its names to count as complete.
	settleWait = time.Second
	// longestSettling bounds the wait for a list that keeps changing.
	longestSettling = 30 * time.Second
)

// noticePause gathers a burst of notices into one more reading.
const noticePause = 50 * time.Millisecond

// A listedName is the name of a tool, prompt or resource template.
type listedName struct{ list, name string }

// settle waits out a server that registers its tools after the handshake, and
// returns its lists as they then are. current is their first reading. It does
// not wait once everything that was pinned is listed.
func (s *Session) settle(
	ctx context.Context, current, pinned *contract.Snapshot, kinds []Kind,
) (*contract.Snapshot, error) {
	if !declaresChanges(current) {
		return current, nil
	}
	quiet := min(settleWait, timeLeft(ctx)/4)
	began := time.Now()
	settled := began.Add(quiet)
	for !hasAllOf(pinned, current) {
		noticed, err := s.awaitNotice(ctx, time.Until(settled))
		if err != nil {
			return nil, s.pipe.explain(StepList, fmt.Errorf("waiting for the list to settle: %w", err))
		}
		if !noticed && s.hearsNotices() {
			break
		}
		quietIsOver := !time.Now().Before(settled)
		previous := current
		current, err = s.readLists(ctx, kinds)
		if err != nil {
			return nil, err
		}
		changed := !maps.Equal(namesIn(previous), namesIn(current))
		switch {
		case changed && time.Since(began) > longestSettling:
			return nil, s.pipe.explain(StepList, fmt.Errorf("the list was still gaining or losing entries after %s\n"+
				"A contract needs a list that settles", longestSettling))
		case changed:
			settled = time.Now().Add(quiet)
		case quietIsOver:
			return current, nil
		}
	}
	return current, nil
}

// awaitNotice reports whether the server says, within limit, that a list has changed.
func (s *Session) awaitNotice(ctx context.Context, limit time.Duration) (bool, error) {
	select {
	case <-s.listChanged:
		return true, wait.Sleep(ctx, noticePause)
	case <-time.After(limit):
		return len(s.listChanged) > 0, nil
	case <-s.drained:
		return false, context.Cause(s.pipe.life)
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

// hearsNotices reports whether silence shows that no list has changed. Over HTTP,
// and in the modern revision, notices go only to a client that subscribes.
func (s *Session) hearsNotices() bool { return s.pipe.target.onStdio() && s.Protocol != modern }

// declaresChanges reports whether a server says that any of its lists may change.
func declaresChanges(snapshot *contract.Snapshot) bool {
	for _, capability := range []string{"tools", "prompts", "resources"} {
		if jsonv.At[bool](snapshot.Capabilities, capability, "listChanged") {
			return true
		}
	}
	return false
}

// hasAllOf reports whether there is a pinned list, and current has all of its names.
func hasAllOf(pinned, current *contract.Snapshot) bool {
	if pinned == nil || pinned.Tools == nil {
		return false
	}
	listed := namesIn(current)
	for name := range namesIn(pinned) {
		if !listed[name] {
			return false
		}
	}
	return true
}

// namesIn leaves out resources, which may come and go as data does.
func namesIn(snapshot *contract.Snapshot) map[listedName]bool {
	names := map[listedName]bool{}
	for _, list := range snapshot.Lists() {
		if list.Key == contract.ResourcesKey {
			continue
		}
		for _, item := range *list.Items {
			names[listedName{list.Key, item.Name}] = true
		}
	}
	return names
}
