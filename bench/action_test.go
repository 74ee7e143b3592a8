//go:build unix

package bench

import (
	"path/filepath"
	"testing"

	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

// BenchmarkFirstBuild builds the Action's programs as its first run does, with nothing compiled yet.
// The modules are already fetched. It takes about a minute, so give -benchtime 1x.
func BenchmarkFirstBuild(b *testing.B) {
	root := testenv.Must(filepath.Abs(".."))
	var m meter
	for b.Loop() {
		temp := b.TempDir()
		for name, value := range map[string]string{
			"GOCACHE": filepath.Join(temp, "cache"), "GITHUB_ACTION_PATH": root, "GITHUB_OUTPUT": filepath.Join(temp, "output"),
			"RUNNER_TEMP": temp, "RUNNER_OS": "Linux", "RUNNER_ARCH": "X64", "ACTION_REF": "main", "INPUT_BINARY": "",
		} {
			b.Setenv(name, value)
		}
		const steps = `bash "$0" find && bash "$0" finish && "$RUNNER_TEMP/mcpdrift-bin/mcpdrift" --help`
		m.expect(b, temp, []string{"sh", "-c", steps, filepath.Join(root, "cmd/mcpdrift-action/install.sh")}, 0, "Exit codes")
	}
	m.report(b, "")
	b.ReportMetric(float64(m.processor.Milliseconds()), "cpu-ms")
}
