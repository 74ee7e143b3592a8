//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
	"github.com/mcpdrift/mcpdrift/internal/replay/trace"
)

// BenchmarkReplay runs the built program on a file as record writes it: ten calls
// a run, each with its own arguments and a result to check. Two in ten break.
// One case has the same calls as JSON-RPC lines, and times jq on them if that is
// installed. In the last case the results are held to pinned shapes too.
func BenchmarkReplay(b *testing.B) {
	dir := b.TempDir()
	mcpdrift := testenv.Build(b, program)
	for _, version := range []string{"1.4.0", "2.0.0"} {
		pin := exec.Command(mcpdrift, "pin", "notes", "--", testenv.Build(b, example), "-version", version)
		pin.Dir = dir
		if pin.Run() != nil {
			b.Fatal("cannot pin ", version)
		}
	}
	for _, calls := range []int{100_000, 1_000_000, 2_000_000} {
		b.Run(fmt.Sprint(calls), func(b *testing.B) { measureReplay(b, mcpdrift, dir, calls, asSpan) })
	}
	b.Run("100000-jsonrpc", func(b *testing.B) {
		measureReplay(b, mcpdrift, dir, 100_000, asMessages)
		jq := exec.Command("jq", "-c", ".id", filepath.Join(dir, "calls.jsonl"))
		if start := time.Now(); jq.Run() == nil {
			b.ReportMetric(time.Since(start).Seconds(), "jq-s")
			b.ReportMetric((jq.ProcessState.UserTime() + jq.ProcessState.SystemTime()).Seconds(), "jq-cpu-s")
		}
	})
	b.Run("1000000-shapes", func(b *testing.B) {
		writeCalls(b, filepath.Join(dir, "calls.jsonl"), 100, asSpan)
		replayAll(b, mcpdrift, dir, 100, "--save")
		if _, err := os.Stat(filepath.Join(dir, "contracts/notes/results/shapes.json")); err != nil {
			b.Fatal(err)
		}
		measureReplay(b, mcpdrift, dir, 1_000_000, asSpan)
	})
}

func measureReplay(b *testing.B, mcpdrift, dir string, calls int, form callForm) {
	writeCalls(b, filepath.Join(dir, "calls.jsonl"), calls, form)
	var peak, cpu float64
	for b.Loop() {
		process := replayAll(b, mcpdrift, dir, calls)
		peak = max(peak, peakBytes(process))
		cpu += (process.UserTime() + process.SystemTime()).Seconds()
	}
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/op")
	b.ReportMetric(cpu/float64(b.N), "cpu-s/op")
	b.ReportMetric(peak/1e6, "peak-MB")
}

// replayAll replays what writeCalls wrote, and checks the counts.
func replayAll(b *testing.B, mcpdrift, dir string, calls int, flags ...string) *os.ProcessState {
	cmd := exec.Command(mcpdrift, "replay", "notes@1.4.0", "calls.jsonl", "--against", "notes@2.0.0", "--format=json")
	cmd.Args = append(cmd.Args, flags...)
	cmd.Dir = dir
	out, _ := cmd.Output()
	var report struct {
		Servers []struct{ Calls struct{ Total, Broken int } }
	}
	if err := json.Unmarshal(out, &report); err != nil {
		b.Fatalf("%v in %s", err, out)
	}
	if got := report.Servers[0].Calls; got.Total != calls || got.Broken != calls/5 {
		b.Fatalf("%s", out)
	}
	return cmd.ProcessState
}

func peakBytes(process *os.ProcessState) float64 {
	resident := float64(process.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		return resident
	}
	return resident * 1024
}

// A callForm writes a call down, with the words that writeCalls replaces for its ids.
type callForm func(tool, arguments, result string) string

func asSpan(tool, arguments, result string) string {
	return string(trace.Recorder{Server: "notes", Session: "TRACE", Transport: "pipe"}.Line(&trace.Call{
		Tool:      tool,
		Arguments: arguments,
		Outcome:   trace.Succeeded,
		Result:    result,
		Trace:     "TRACE",
		Span:      "SPAN",
		Request:   "NUMBER",
		Start:     111,
		End:       111,
	}))
}

func asMessages(tool, arguments, result string) string {
	const exchange = `{"jsonrpc":"2.0","id":NUMBER,"method":"tools/call","params":{"name":%q,"arguments":%s}}
{"jsonrpc":"2.0","id":NUMBER,"result":%s}
`
	return fmt.Sprintf(exchange, tool, arguments, result)
}

func writeCalls(b *testing.B, path string, calls int, form callForm) {
	const note = `{"id":"nNUMBER","title":"Groceries","body":"Milk and eggs","tags":["home"],` +
		`"status":"active","updated_at":"2026-03-01T09:00:00Z"}`
	// Each line is a format that takes the number of the run, and that of the call.
	var lines []string
	toFormat := strings.NewReplacer(
		"TRACE", "%032[1]x", "SPAN", "%016[2]x", "NUMBER", "%[2]d", `"111"`, `"17%08[2]d000000000"`)
	add := func(times int, tool, arguments, result string) {
		line := form(tool, arguments, `{"content":[],"structuredContent":`+result+"}")
		for range times {
			lines = append(lines, toFormat.Replace(line))
		}
	}
	add(4, "search_notes", `{"query":"topic NUMBER","sort":"title","limit":10}`, `{"notes":[`+note+`]}`)
	add(1, "search_notes", `{"query":"topic NUMBER","sort":"relevance"}`, `{"notes":[`+note+`]}`)
	add(4, "get_note", `{"id":"nNUMBER"}`, note)
	add(1, "add_note", `{"title":"Note NUMBER","tags":["home"]}`, note)
	file, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	w := bufio.NewWriterSize(file, 1<<20)
	for i := range calls {
		fmt.Fprintf(w, lines[i%len(lines)], 1+i/len(lines), 1+i)
	}
	if err := w.Flush(); err != nil {
		b.Fatal(err)
	}
}
