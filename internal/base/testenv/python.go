package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// FastMCP is the release of FastMCP that tests run, for Python. It brings the
// official Python SDK and pydantic with it.
const FastMCP = "fastmcp==3.1.0"

// PythonSDK is the release of the official SDK that tests run.
const PythonSDK = "mcp==1.28.1"

// Python installs "pkg==version" once per machine, and returns the path of a
// Python that can import it. The package's own commands are in the same folder.
// It is for tests behind the interop build tag.
//
// The package comes from conda-forge where micromamba is on PATH, and otherwise
// from pip, into a virtual environment.
func Python(t testing.TB, spec string) string {
	t.Helper()
	installer := "micromamba"
	install := installWithMicromamba
	_, err := exec.LookPath(installer)
	if err != nil || runtime.GOOS == "windows" { // there, conda lays its folders out in another way
		Need(t, "python3")
		installer = "pip"
		install = installWithPip
	}
	dir, err := locked(installer+"-"+strings.ReplaceAll(spec, "==", "-"), func(dir string) error {
		return installOnce(dir, "env", func() error { return install(filepath.Join(dir, "env"), spec) })
	})
	if err != nil {
		t.Fatalf("installing %s with %s: %v", spec, installer, err)
	}
	return pythonIn(filepath.Join(dir, "env"))
}

// Node returns the path of a Node.js of at least the given major version: the one on PATH, or
// else conda-forge's. It is for tests behind the interop build tag.
func Node(t testing.TB, major int) string {
	t.Helper()
	failIfOlder := fmt.Sprintf("process.exit(parseInt(process.versions.node) < %d ? 1 : 0)", major)
	if exec.Command("node", "-e", failIfOlder).Run() == nil {
		return "node"
	}
	Need(t, "micromamba")
	dir, err := locked(fmt.Sprint("micromamba-nodejs-", major), func(dir string) error {
		return installOnce(dir, "env", func() error {
			return installWithMicromamba(filepath.Join(dir, "env"), fmt.Sprint("nodejs=", major))
		})
	})
	if err != nil {
		t.Fatalf("installing Node.js %d: %v", major, err)
	}
	return filepath.Join(dir, "env", "bin", "node")
}

func installWithMicromamba(env, spec string) error {
	return run("", "micromamba", "create", "--yes", "--quiet", "--prefix", env, "--channel", "conda-forge", spec)
}

func installWithPip(env, spec string) error {
	if err := run("", "python3", "-m", "venv", env); err != nil {
		return err
	}
	return run("", pythonIn(env), "-m", "pip", "install", "--quiet", spec)
}

func pythonIn(env string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(env, "Scripts", "python.exe")
	}
	return filepath.Join(env, "bin", "python")
}

// installOnce runs install unless it has succeeded in dir before. It first
// removes the folder that an interrupted install may have half filled.
func installOnce(dir, folder string, install func() error) error {
	done := filepath.Join(dir, "installed")
	if _, err := os.Stat(done); err == nil {
		return nil
	}
	if err := os.RemoveAll(filepath.Join(dir, folder)); err != nil {
		return err
	}
	if err := install(); err != nil {
		return err
	}
	return os.WriteFile(done, nil, 0o644)
}
