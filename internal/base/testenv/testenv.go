// Package testenv provides tests with the programs that they run.
package testenv

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

var builds sync.Map // package → func() (string, error)

// Build compiles a main package, once per test binary, and returns the
// program's path. pkg is an import path, or starts with "./" and is relative to
// the module's root.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	once, _ := builds.LoadOrStore(pkg, sync.OnceValues(func() (string, error) { return build(pkg) }))
	program, err := once.(func() (string, error))()
	if err != nil {
		t.Fatalf("building %s: %v", pkg, err)
	}
	return program
}

// build keeps programs in the cache, a folder for each checkout, where nothing
// has to clean up and go build skips those that are current.
func build(pkg string) (string, error) {
	_, file, _, _ := runtime.Caller(0)
	root := filepath.Join(file, "..", "..", "..", "..")
	if !filepath.IsAbs(root) { // built with -trimpath
		gomod, err := exec.Command("go", "env", "GOMOD").Output()
		if err != nil {
			return "", err
		}
		root = filepath.Dir(strings.TrimSpace(string(gomod)))
	}
	name := path.Base(pkg)
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	dir, err := locked(fmt.Sprintf("go-%.6x", sha256.Sum256([]byte(root+" "+pkg))), func(dir string) error {
		return run(root, "go", "build", "-buildvcs=false", "-o", filepath.Join(dir, name), pkg)
	})
	return filepath.Join(dir, name), err
}

// NPM installs "pkg@version" once per machine, and returns the folder that
// holds its node_modules. It is for tests behind the interop build tag.
func NPM(t testing.TB, spec string) string {
	t.Helper()
	Need(t, "node", "npm")
	folder := "npm-" + strings.NewReplacer("/", "-", "@", "-").Replace(strings.TrimPrefix(spec, "@"))
	dir, err := locked(folder, func(dir string) error {
		return installOnce(dir, "node_modules", func() error {
			return run(dir, "npm", "install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund", spec)
		})
	})
	if err != nil {
		t.Fatalf("installing %s: %v", spec, err)
	}
	return dir
}

// locked lets one process at a time fill the named folder of the cache.
func locked(name string, fill func(dir string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	dir := filepath.Join(cache, "mcpdrift-test", name)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	return dir, fill(dir)
}

func run(dir, name string, args ...string) error {
	cmd := exec.Command(name, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
}

// Must returns value, and panics if err is not nil. It is for a test's set-up.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Need ends the test, as Lacks does, unless every program is on PATH.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Lacks(t, program)
		}
	}
}

// Lacks ends a test that this machine cannot run. It is skipped on a
// developer's machine, and fails under CI, where a skip would pass unseen.
func Lacks(t testing.TB, what string) {
	t.Helper()
	if UnderCI() {
		t.Fatalf("this machine lacks %s, and CI must run every test", what)
	}
	t.Skipf("this machine lacks %s", what)
}

// UnderCI reports whether the variable CI is set, as CI systems and .ci/run do.
func UnderCI() bool { return os.Getenv("CI") != "" }

// FreeAddress returns a loopback host and port for a server that a test will start. The port is below
// those that systems hand out by themselves, so that no connection takes it before the server does.
func FreeAddress(t testing.TB) string {
	t.Helper()
	const lowest, count = 12_000, 20_000
	for range 100 {
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", lowest+rand.IntN(count)))
		if err == nil {
			defer listener.Close()
			return listener.Addr().String()
		}
	}
	t.Fatal("no port of loopback is free")
	return ""
}
