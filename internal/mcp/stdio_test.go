package mcp

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestStdio(t *testing.T) {
	for _, c := range []struct{ quirk, pinned, want string }{
		{"none", "", "2025-11-25 a b"},
		{"none", "2024-11-05", "2024-11-05 a b"},
		{"none", modern, "2025-11-25 a b"},
		{"banner", "2025-06-18", "2025-06-18 a b"},
		{"chatty", "", "2025-11-25 a b"},
		{"lingers", "", "2025-11-25 a b"},
		{"leaves at once", "", "2025-11-25 a b"},
		{"picky", "", "2025-03-26 a b"},
		{"old and terse", "", "2024-11-05 a b"},
		{"refuses all", "", "initialize: -32603"},
		{"writes frames", "", "initialize: Content-Length headers|one JSON message per line"},
		{"ignores probe", "", "2025-11-25 a b"},
		{"ignores probe", modern, "2025-11-25 a b"},
		{"exits on probe", "", "2025-11-25 a b"},
		{"slow", "", "2025-11-25 a b"},
		{"slow modern", "", "2026-07-28 a b"},
		{"slow latching", "", "2026-07-28 a b"},
		{"modern only", "2025-11-25", "2026-07-28 a b"},
		{"exits on initialize", "2025-11-25", "2026-07-28 a b"},
		{"future", "", "initialize: 2031-01-01|Upgrade"},
		{"slow future", "", "initialize: 2031-01-01|Upgrade"},
		{"crash", "", "start: connection closed|exit status 7|bad key [masked]|inherit_env"},
		{"dies", "", "list: connection closed|last words"},
		{"not JSON", "", "list: not valid JSON"},
		{"deep", "", "list: nested more than 256 deep"},
		{"endless line", "", "list: 1 MiB|--max-bytes"},
		{"endless stream", "", "list: 1 MiB|--max-bytes"},
		{"stderr flood", "", "list: stderr|64 MiB|--max-bytes"},
	} {
		t.Run(c.quirk+" "+c.pinned, func(t *testing.T) {
			t.Parallel()
			target := quirky(c.quirk)
			target.Protocol = c.pinned
			target.Limits.Bytes = 1 << 20
			expect(deadline(t, time.Minute), t, target, c.want)
		})
	}
}

func TestStartFailures(t *testing.T) {
	ctx := deadline(t, time.Minute)
	expect(ctx, t, Target{Command: "mcpdrift-no-such-program"}, "start: cannot start|Install")
	expect(ctx, t, Target{Command: "mcpdrift-no-such-program --flag"}, "start: No shell")
	expect(ctx, t, Target{Command: "go", Dir: filepath.Join(t.TempDir(), "gone")}, "start: working directory")
	expect(deadline(t, 100*time.Millisecond), t, quirky("deaf"), "initialize: timed out|--timeout")
}

func TestServerThatWaitsForAFrame(t *testing.T) {
	t.Parallel()
	target := quirky("framed")
	// The deadline doubles until the child has had time to start.
	var err error
	for limit := 500 * time.Millisecond; limit < time.Minute && !errors.Is(err, errFramed); limit *= 2 {
		_, err = fetch(deadline(t, limit), target)
	}
	if !errors.Is(err, errFramed) || strings.Contains(err.Error(), "--timeout") {
		t.Errorf("got %v", err)
	}
}

func TestDeadConnectionFailsLaterRequests(t *testing.T) {
	s := connect(t, quirky("dies"))
	ctx := deadline(t, time.Minute)
	_, pending := s.List(ctx, Tools)
	_, later := s.CallTool(ctx, "a", nil, nil)
	if !errors.Is(pending, ErrClosed) || !errors.Is(later, ErrClosed) {
		t.Errorf("got %v and %v", pending, later)
	}
}

func TestLogHoldsStrayOutput(t *testing.T) {
	target := quirky("banner")
	target.EveryEra = true
	s := connect(t, target)
	s.Close()
	log := s.Log()
	if !strings.Contains(log, "Welcome") || !strings.Contains(log, `"level"`) || strings.Contains(log, "jsonrpc") {
		t.Errorf("got %q", log)
	}
	if noted := fmt.Sprint(s.departures()); !strings.Contains(noted, "stdout stray text Welcome") {
		t.Errorf("noted %s", noted)
	}
}

// BenchmarkRefusal is the time to refuse a flood at the default limit.
func BenchmarkRefusal(b *testing.B) {
	for _, quirk := range []string{"endless line", "endless stream", "stderr flood"} {
		b.Run(quirk, func(b *testing.B) {
			for b.Loop() {
				if _, err := fetch(b.Context(), quirky(quirk)); !errors.As(err, new(limitError)) {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkPinned is a whole fetch, the child's own start included.
func BenchmarkPinned(b *testing.B) {
	for _, quirk := range []string{"none", "lingers", "ignores probe"} {
		b.Run(quirk, func(b *testing.B) {
			target := quirky(quirk)
			target.Protocol = NewestLegacy
			for b.Loop() {
				if _, err := fetch(b.Context(), target); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
