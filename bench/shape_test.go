//go:build unix

package bench

import (
	"fmt"
	"io/fs"
	"os"
	"testing"
	"time"
)

// A shape is a kind of input that can be made at any size, and the command to run on it.
type shape struct {
	name string
	size int // the smaller of the two that are measured
	// files writes the input of size n. It runs in a process of its own.
	files func(b *testing.B, dir string, n int)
	// prepare, if set, runs before each measured run and is not measured.
	prepare func(b *testing.B, dir string)
	// packed is the input, for each unit of size, that only git holds. Its files are far smaller than that.
	packed int
	args   []string
	exit   int    // the code that the command must end with
	says   string // what its output must contain
}

// The caps on one run. Time is that of the processor, which depends little on the machine's load.
const (
	memoryPerInputByte = 50
	baseMemory         = 100e6
	processorTime      = 20 * time.Second
	// growthInTime bounds the cost of an input ten times as large. Quadratic work would give 100.
	growthInTime = 25
	// noise is the least time that a small input is taken to need.
	noise = 50 * time.Millisecond
)

// measure runs the command at two sizes ten times apart, and fails past a cap.
func (s shape) measure(b *testing.B) {
	var smaller time.Duration
	for _, n := range []int{s.size, 10 * s.size} {
		b.Run(fmt.Sprint(s.name, "=", n), func(b *testing.B) {
			took := s.measureAt(b, n)
			if n == s.size {
				smaller = max(took, noise)
			} else if smaller > 0 && took > growthInTime*smaller {
				b.Errorf("took %v, which is over %d times the %v of a tenth of the input", took, growthInTime, smaller)
			}
		})
	}
}

// measureAt returns the processor time of the quickest run.
func (s shape) measureAt(b *testing.B, n int) time.Duration {
	dir := generate(b, func(dir string) { s.files(b, dir, n) })
	input := bytesIn(b, dir) + int64(n*s.packed)
	words := append([]string{mcpdrift(b)}, s.args...)
	var m meter
	for b.Loop() {
		if s.prepare != nil {
			s.prepare(b, dir)
		}
		m.expect(b, dir, words, s.exit, s.says)
	}
	m.report(b, "")
	b.ReportMetric(float64(m.processor.Milliseconds()), "cpu-ms")
	b.ReportMetric(float64(input)/1e6, "input-MB")
	if most := memoryPerInputByte*input + baseMemory; m.peak > most {
		b.Errorf("took %d MB; the cap for this input is %d MB", m.peak/1e6, most/1e6)
	}
	if m.processor > processorTime {
		b.Errorf("took %v; the cap is %v", m.processor, processorTime)
	}
	return m.processor
}

// bytesIn returns the size of all the files below a folder.
func bytesIn(b *testing.B, dir string) (size int64) {
	err := fs.WalkDir(os.DirFS(dir), ".", func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	return size
}
