//go:build unix

package bench

import (
	"bytes"
	"context"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

type object = map[string]any

var built = flag.String("mcpdrift", "", "the absolute path of a build to measure, in place of this source's")

func mcpdrift(b *testing.B) string {
	if *built != "" {
		return *built
	}
	return testenv.Build(b, "./cmd/mcpdrift")
}

// A meter collects the time and peak memory of runs of one program.
type meter struct {
	times     []time.Duration // on the clock
	processor time.Duration   // of the quickest run
	peak      int64           // bytes
}

// runaway is the time on the clock after which a run is killed.
const runaway = 2 * time.Minute

// run requires a verdict, which is exit 0 or 1.
func (m *meter) run(b *testing.B, dir string, words ...string) {
	if code := m.execute(b, dir, words, nil, os.Stderr); code != 0 && code != 1 {
		b.Fatalf("%s: exit %d", words, code)
	}
}

// expect requires an exit code, and a text on standard output or error.
func (m *meter) expect(b *testing.B, dir string, words []string, exit int, says string) {
	var output bytes.Buffer
	code := m.execute(b, dir, words, &output, &output)
	if code != exit || !bytes.Contains(output.Bytes(), []byte(says)) {
		b.Fatalf("%s: exit %d, want %d and %q:\n%.1000s", words, code, exit, says, output.Bytes())
	}
}

// execute measures one run, and returns its exit code.
func (m *meter) execute(b *testing.B, dir string, words []string, stdout, stderr io.Writer) int {
	ctx, cancel := context.WithTimeout(b.Context(), runaway)
	defer cancel()
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir = dir
	cmd.Stdout = stdout
	cmd.Stderr = stderr
	start := time.Now()
	err := cmd.Run()
	if cmd.ProcessState == nil || !cmd.ProcessState.Exited() {
		b.Fatalf("%s: %v", words, err)
	}
	m.times = append(m.times, time.Since(start))
	processor := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	if m.processor == 0 || processor < m.processor {
		m.processor = processor
	}
	peak := int64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // int32 on some systems
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	m.peak = max(m.peak, peak)
	return cmd.ProcessState.ExitCode()
}

func (m *meter) median() float64 {
	slices.Sort(m.times)
	return m.times[len(m.times)/2].Seconds()
}

func (m *meter) report(b *testing.B, name string) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*m.median(), name+"ms")
	b.ReportMetric(float64(m.peak)/1e6, name+"MB")
}

// write writes a JSON file as a contract has it, indented.
func write(b *testing.B, dir, name string, v any) { writeText(b, dir, name, string(jsonv.Indent(v))) }

func writeText(b *testing.B, dir, name, content string) {
	if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
		b.Fatal(err)
	}
}

// generate runs a function in a child. Linux starts a child's peak memory at
// its parent's, so the process that measures must stay small.
func generate(b *testing.B, files func(dir string)) string {
	const variable = "MCPDRIFT_BENCH_DIR"
	if dir := os.Getenv(variable); dir != "" {
		files(dir)
		b.SkipNow()
	}
	dir := b.TempDir()
	only := "^" + strings.ReplaceAll(b.Name(), "/", "$/^") + "$"
	cmd := exec.Command(os.Args[0], append(os.Args[1:], "-test.run=^$", "-test.bench="+only)...)
	cmd.Env = append(os.Environ(), variable+"="+dir)
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return dir
}
