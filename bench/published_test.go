//go:build unix

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

// BenchmarkHistory takes in the published releases of a server, each of which has a tool more than the last.
// A script stands for npm, so the times leave out npm's own and the registry's.
func BenchmarkHistory(b *testing.B) {
	for _, c := range []struct {
		name, command string
		isCached      bool
	}{
		{name: "pin", command: "pin"},
		{name: "log", command: "log"},
		{name: "cached-log", command: "log", isCached: true},
	} {
		for _, n := range []int{5, 50} {
			b.Run(fmt.Sprint(c.name, "=", n), func(b *testing.B) {
				program := mcpdrift(b)
				dir := publish(b, n+1)
				words := []string{program, c.command, "server", "--history", fmt.Sprint(n)}
				var m meter
				for b.Loop() {
					git(b, dir, "reset", "--quiet", "--hard")
					git(b, dir, "clean", "--quiet", "--force", "-d")
					if c.isCached {
						new(meter).expect(b, dir, words, 0, "1.1.0")
					}
					m.expect(b, dir, words, 0, "1.1.0")
				}
				m.report(b, "")
				b.ReportMetric(float64(m.processor.Milliseconds()), "cpu-ms")
			})
		}
	}
}

// fakeNPM answers "view" with the versions, and installs version 1.N.0 as a server of N tools.
const fakeNPM = `#!/bin/sh
if [ "$1" = view ]; then echo '%s'; exit; fi
version=${2#server@1.}
mkdir -p node_modules/server node_modules/.bin
echo '{"bin": "main"}' >node_modules/server/package.json
printf '#!/bin/sh\nexec "%s" %%s\n' "${version%%.0}" >node_modules/.bin/server
chmod +x node_modules/.bin/server
`

// publish returns a repository that has pinned the last of n releases. It puts npm's stand-in
// on PATH, and the cache where git clean empties it.
func publish(b *testing.B, n int) (dir string) {
	dir = b.TempDir()
	server := readers(b)
	versions := several(n, func(i int) any { return fmt.Sprintf("1.%d.0", i+1) })
	script := fmt.Sprintf(fakeNPM, jsonv.Compact(object{"versions": versions}), server)
	bin := b.TempDir()
	testenv.Must(0, os.WriteFile(filepath.Join(bin, "npm"), []byte(script), 0o755))
	b.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	b.Setenv("HOME", filepath.Join(dir, "home"))
	b.Setenv("XDG_CACHE_HOME", filepath.Join(dir, "home"))

	const config = "servers:\n  server: {command: %q, args: ['%d'], package: 'npm:server', version_from: VERSION}\n"
	writeText(b, dir, "mcpdrift.yaml", fmt.Sprintf(config, server, n))
	writeText(b, dir, "VERSION", fmt.Sprintf("1.%d.0\n", n))
	new(meter).expect(b, dir, []string{mcpdrift(b), "pin"}, 0, "Pinned")
	commitFiles(b, dir, nil)
	return dir
}
