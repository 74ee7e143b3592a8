package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

// exampleJob returns a job in a folder where the example server is pinned. Its go command fails.
func exampleJob(t testing.TB) *job {
	build(t)
	j := &job{t: t, ref: "refs/heads/main", token: "the-job-token", workspace: t.TempDir(), temp: t.TempDir()}
	notes := testenv.Build(t, "./examples/notes")
	must(shell{dir: j.workspace}.run(t.Context(), filepath.Join(binaries, "mcpdrift"), "pin", "notes", "--", notes))
	j.env = []string{pathWith(folderWithScript(t, "go", "echo go was run; exit 1"))}
	return j
}

func folderWithScript(t testing.TB, name, script string) string {
	dir := t.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o755))
	return dir
}

func (j *job) actionWith(binary string) {
	j.action(step{With: map[string]string{"binary": binary, "base": "none"}})
}

func (j *job) concludes(result, says string) {
	j.t.Helper()
	if j.outputs["result"] != result || j.failed != (result != "passed") || !strings.Contains(j.log, says) {
		j.t.Errorf("the result is %q, want %q and %q:\n%s", j.outputs["result"], result, says, j.log)
	}
}

// serveRelease offers the job an archive of both programs as release v1.2.3, under the checksum that sum gives.
func (j *job) serveRelease(sum func(archive []byte) [sha256.Size]byte) {
	const folder = "me/mcpdrift/releases/download/v1.2.3/"
	const name = "mcpdrift_1.2.3_linux_amd64.tar.gz"
	var archive bytes.Buffer
	compressed := must(gzip.NewWriterLevel(&archive, gzip.NoCompression))
	packed := tar.NewWriter(compressed)
	must(0, packed.AddFS(os.DirFS(binaries)))
	must(0, packed.Close())
	must(0, compressed.Close())
	releases := httptest.NewServer(http.FileServerFS(fstest.MapFS{
		folder + name:            {Data: archive.Bytes()},
		folder + "checksums.txt": {Data: fmt.Appendf(nil, "%x  %s\n", sum(archive.Bytes()), name)},
	}))
	j.t.Cleanup(releases.Close)
	j.env = append(j.env, "GITHUB_SERVER_URL="+releases.URL)
	j.actionRef = "v1.2.3"
}

func TestAGivenBinary(t *testing.T) {
	j := exampleJob(t)
	j.env = []string{pathWith(binaries)}
	j.actionWith("mcpdrift")
	j.concludes("passed", "no drift")

	// Like pnpm's, this launcher goes by the path that it was called with.
	launcher := folderWithScript(t, "mcpdrift", `exec "$(dirname "$0")/real" "$@"`)
	must(0, os.Symlink(filepath.Join(binaries, "mcpdrift"), filepath.Join(launcher, "real")))
	must(0, os.Symlink(filepath.Join(binaries, "mcpdrift-action"), filepath.Join(launcher, "mcpdrift-action")))
	j.actionWith(filepath.Join(launcher, "mcpdrift"))
	j.concludes("passed", "no drift")

	j.actionWith("no-such-folder/mcpdrift")
	j.concludes("error", "the input binary names no program")
}

func TestTheReleasesArchive(t *testing.T) {
	testenv.Need(t, "curl", "tar")
	j := exampleJob(t)
	j.serveRelease(sha256.Sum256)
	j.actionWith("")
	j.concludes("passed", "no drift")

	t.Run("stands in for a program of another version", func(t *testing.T) {
		given := folderWithScript(t, "mcpdrift-action", "echo 1.2.2")
		must(0, os.Symlink(filepath.Join(binaries, "mcpdrift"), filepath.Join(given, "mcpdrift")))
		j.actionWith(filepath.Join(given, "mcpdrift"))
		j.concludes("passed", "is not of version 1.2.3")
	})
	t.Run("is refused with another checksum", func(t *testing.T) {
		j.serveRelease(func(archive []byte) [sha256.Size]byte { return sha256.Sum256(archive[1:]) })
		j.actionWith("")
		j.concludes("error", "does not match the release's checksums.txt")
	})
}

func TestABuildIsCached(t *testing.T) {
	testenv.Need(t, "curl")
	j := exampleJob(t)
	withoutGo := j.env
	cgo := must(exec.Command("go", "env", "CGO_ENABLED").Output())
	j.env = []string{"CGO_ENABLED=" + strings.TrimSpace(string(cgo))} // so that Go's own cache serves the build
	j.cache = t.TempDir()
	j.serveRelease(sha256.Sum256)
	j.actionRef = "v9.9.9"
	j.actionWith("")
	j.concludes("passed", "could not be fetched")

	j.env = withoutGo
	j.actionRef = "main"
	j.temp = t.TempDir()
	j.actionWith("")
	j.concludes("passed", "no drift")

	j.action(step{With: map[string]string{"binary": "", "mode": "publish"}})
	if !strings.Contains(j.log, "go was run") {
		t.Errorf("the job that publishes took a cached program:\n%s", j.log)
	}
}

// BenchmarkAction times all the Action's steps on the example server, the check itself included.
func BenchmarkAction(b *testing.B) {
	j := exampleJob(b)
	for b.Loop() {
		j.actionWith(filepath.Join(binaries, "mcpdrift"))
		j.concludes("passed", "no drift")
	}
}
