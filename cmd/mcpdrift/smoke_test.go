//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

const ticketsConfig = `
servers:
  tickets:
    command: %q
    args: [-log, calls.log, -store, store.json]
    smoke_test:
      safe_actions: [get_ticket]
      never_automated: [admin, "list_*"]
      scenarios:
        - name: life
          steps:
            - call: create_ticket
              arguments: {title: "{{fixture}}"}
              save: {id: /id}
              cleanup: [{call: delete_ticket, arguments: {id: "{{id}}"}}]
            - {call: update_ticket, arguments: {id: "{{id}}", status: closed}}
            - {call: get_ticket, arguments: {id: "{{id}}"}, expect: {/status: closed}}
`

// The keys are typed at a real terminal, each after its question. The server's own log says what arrived.
func TestSmokeOnATerminal(t *testing.T) {
	const ctrlC = "\x03"
	for name, c := range map[string]struct {
		keys, wrote []string
		code        int
		left        bool
	}{
		"yes to each":     {[]string{"y\n", "yes\n", "y\n"}, []string{"create", "update", "delete"}, 0, false},
		"only Enter":      {[]string{"\n"}, nil, 1, false}, // nothing is tested
		"end of input":    {[]string{"\x04"}, nil, 1, false},
		"no to one":       {[]string{"y\n", "n\n", "y\n"}, []string{"create", "delete"}, 0, false},
		"no to cleanup":   {[]string{"y\n", "y\n", "n\n"}, []string{"create", "update"}, 1, true},
		"Ctrl-C":          {[]string{"y\n", ctrlC, "y\n"}, []string{"create", "delete"}, 3, false},
		"Ctrl-C, late":    {[]string{"y\n", "y\n", ctrlC, "y\n"}, []string{"create", "update", "delete"}, 3, false},
		"Ctrl-C twice":    {[]string{"y\n", ctrlC, ctrlC}, []string{"create"}, 1, true},
		"Ctrl-C at first": {[]string{ctrlC}, nil, 3, false},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			config := fmt.Sprintf(ticketsConfig, testenv.Build(t, "./internal/smoke/testdata/tickets"))
			if err := os.WriteFile(filepath.Join(dir, "mcpdrift.yaml"), []byte(config), 0o644); err != nil {
				t.Fatal(err)
			}
			pin := exec.Command(testenv.Build(t, program), "pin")
			smoke := exec.Command(testenv.Build(t, program), "smoke", "tickets")
			pin.Dir = dir
			smoke.Dir = dir
			if out, err := pin.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			screen := typeAnswers(t, smoke, c.keys)
			log, _ := os.ReadFile(filepath.Join(dir, "calls.log"))
			var wrote []string
			notGets := regexp.MustCompile(`(?m)^(create|update|delete|admin|list).*`)
			for _, call := range notGets.FindAllStringSubmatch(string(log), -1) {
				wrote = append(wrote, call[1])
				if !strings.Contains(screen, "Send "+call[0]+"? [y/N]") {
					t.Errorf("no question stated %s", call[0])
				}
			}
			store, _ := os.ReadFile(filepath.Join(dir, "store.json"))
			left := bytes.Contains(store, []byte("mcpdrift-smoke-"))
			code := smoke.ProcessState.ExitCode()
			saidLeft := strings.Contains(screen, "LEFT BEHIND")
			if !slices.Equal(wrote, c.wrote) || code != c.code || left != c.left || saidLeft != left {
				t.Errorf("wrote %q, exit code %d, left a record: %v\n%s", wrote, code, left, screen)
			}
		})
	}
}

// typeAnswers runs a command on a terminal to its end, and returns what it showed.
func typeAnswers(t *testing.T, cmd *exec.Cmd, keys []string) string {
	tty, err := pty.Start(cmd)
	if err != nil {
		testenv.Lacks(t, "a terminal: "+err.Error())
	}
	defer tty.Close()
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	var screen strings.Builder
	typed := 0
	chunk := make([]byte, 4096)
	for err == nil {
		var n int
		n, err = tty.Read(chunk)
		screen.Write(chunk[:n])
		if typed < len(keys) && strings.Count(screen.String(), "[y/N] ") > typed {
			_, err = tty.WriteString(keys[typed])
			typed++
		}
	}
	_ = cmd.Wait() // the caller looks at the exit code
	return screen.String()
}
