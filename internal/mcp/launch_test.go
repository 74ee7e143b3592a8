package mcp

import (
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

// launched returns a target whose command is a quirk, and whose URL is on a free port.
func launched(t *testing.T, quirk string) Target {
	target := quirky(quirk)
	target.Env["ADDRESS"] = testenv.FreeAddress(t)
	target.URL = "http://" + target.Env["ADDRESS"] + "/mcp"
	return target
}

func TestLaunchedServerIsStopped(t *testing.T) {
	target := launched(t, "serves HTTP")
	var fetches sync.WaitGroup
	for range 2 { // they share the port, so they must take turns
		fetches.Go(func() {
			if got, err := fetch(deadline(t, time.Minute), target); got != "2025-11-25 a b" {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
	fetches.Wait()
	listener, err := net.Listen("tcp", target.Env["ADDRESS"])
	if err != nil {
		t.Fatalf("the server still has its port: %v", err)
	}
	listener.Close()
}

func TestLaunchFailures(t *testing.T) {
	ctx := deadline(t, time.Minute)
	expect(ctx, t, launched(t, "crash"), "start: exit status 7|before it answered|its log|bad key [masked]|inherit_env")
	expect(ctx, t, launched(t, "token"), "start: stay in the foreground")
	expect(ctx, t, launched(t, "dies over HTTP"), "list: exit status 3|last words")
	expect(deadline(t, 300*time.Millisecond), t, launched(t, "deaf"), "start: timed out|host and port|--timeout")

	stale := quirky("serves HTTP")
	stale.URL = listen(t, handler(nil))
	expect(ctx, t, stale, "start: something already answers")
}

func TestLaunchedServerLogsFromStdout(t *testing.T) {
	s := connect(t, launched(t, "serves HTTP"))
	s.Close()
	if stray := s.pipe.stray.String(); stray != "" || !strings.Contains(s.Log(), "listening") {
		t.Errorf("the stray output is %q, and the log %q", stray, s.Log())
	}
}
