// Package promises tests that what a release's docs showed still works: the Go example and the
// names beside it, commands, flags, exit codes, rule ids, finding ids, JSON keys, config keys
// and Action inputs, and the files that it stored.
//
// Each test lists what today's code offers, a fact a line, and fails if a line
// of its file in testdata/released is not among them.
package promises

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var release = flag.Bool("release", false, "add what is offered today to what is promised; nothing is ever removed")

const root = ".."

// keep fails for each promise in testdata/released/NAME.txt that is not among the offered.
func keep(t *testing.T, name string, offered []string) {
	t.Helper()
	file := filepath.Join("testdata", "released", name+".txt")
	data, err := os.ReadFile(file)
	isNew := *release && errors.Is(err, fs.ErrNotExist)
	if err != nil && !isNew {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
	if len(promised) == 0 && !isNew {
		t.Fatalf("%s promises nothing", file)
	}
	slices.Sort(offered)
	for _, promise := range promised {
		if _, kept := slices.BinarySearch(offered, promise); !kept {
			t.Errorf("released, and now gone: %s", promise)
		}
	}
	if *release && !t.Failed() {
		lines := strings.Join(slices.Compact(offered), "\n") + "\n"
		check(t, os.WriteFile(file, []byte(lines), 0o644))
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return data
}
