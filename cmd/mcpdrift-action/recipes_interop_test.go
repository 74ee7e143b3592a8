//go:build interop

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
	"github.com/mcpdrift/mcpdrift/internal/base/transcript"
)

// copyRecipe writes one of the files that the docs show into the project, and returns its text.
func (p *project) copyRecipe(name string) string {
	recipe := transcript.File(p.t, filepath.Join(actionPath, "docs", "ci.md"), name)
	must(0, os.WriteFile(filepath.Join(p.author, name), []byte(recipe), 0o644))
	return recipe
}

// fails runs a line that must fail, and returns what it prints.
func (p *project) fails(line string) string {
	p.t.Helper()
	return p.sh("if bash -e 2>&1 <<'END'; then exit 1; fi\n" + line + "\nEND")
}

// guardsThePin checks that a command passes only while the pin is current.
func (p *project) guardsThePin(command string) {
	p.sh(command)
	p.edit("tools.json", allSorts, fewerSorts)
	holds(p.t, p.fails(command), "pin-stale", "mcpdrift accept shelf")
	p.sh("mcpdrift accept --reason unused")
	p.sh(command)
}

func TestPytestRecipe(t *testing.T) {
	p := newShelf(t)
	p.copyRecipe("test_contract.py")
	p.guardsThePin(testenv.Python(t, "pytest==9.1.1") + " -m pytest")
}

func TestVitestRecipe(t *testing.T) {
	p := newShelf(t)
	p.copyRecipe("contract.test.ts")
	modules := filepath.Join(testenv.NPM(t, "vitest@3.2.7"), "node_modules")
	must(0, os.Symlink(modules, filepath.Join(p.author, "node_modules")))
	p.guardsThePin("node_modules/.bin/vitest run --no-cache")
}

func TestPreCommitRecipe(t *testing.T) {
	p := newShelf(t)
	hooks := t.TempDir()
	p.sh("cp " + filepath.Join(actionPath, ".pre-commit-hooks.yaml") + " " + hooks)
	git(t, hooks, "init")
	git(t, hooks, "add", "--all")
	git(t, hooks, "commit", "--message", "hooks")
	p.copyRecipe(".pre-commit-config.yaml")
	p.edit(".pre-commit-config.yaml", "YOUR-COPY", hooks)
	p.edit(".pre-commit-config.yaml", "COMMIT", git(t, hooks, "rev-parse", "HEAD"))
	p.env = append(p.env, "PRE_COMMIT_HOME="+t.TempDir())
	p.sh(testenv.Python(t, "pre-commit==4.7.0") + " -m pre_commit install")
	p.guardsThePin("git add --all; git -c user.name=Dev -c user.email=dev@example.com commit --message work")
}

func TestGitLabRecipe(t *testing.T) {
	p := newShelf(t)
	var pipeline struct{ Contract struct{ Script []string } }
	must(0, yaml.Unmarshal([]byte(p.copyRecipe(".gitlab-ci.yml")), &pipeline))
	onFreshClone := func(variable string) string {
		p.push()
		clone := t.TempDir()
		p.git("clone", "--no-tags", "--branch", p.git("branch", "--show-current"), p.bare, clone)
		lines := append([]string{"cd " + clone, "export " + variable}, pipeline.Contract.Script...)
		return strings.Join(append(lines, "test -s junit.xml"), "\n")
	}
	p.tag("v1.0.0")
	p.sh(onFreshClone("CI_COMMIT_TAG=v1.0.0"))

	request := p.propose("no-rank")
	p.edit("tools.json", allSorts, fewerSorts)
	p.sh("mcpdrift pin")
	p.follow(p.fails(onFreshClone("CI_MERGE_REQUEST_DIFF_BASE_SHA="+request.base)), toAccept)
	holds(t, p.sh(onFreshClone("CI_MERGE_REQUEST_TARGET_BRANCH_SHA="+request.base)), "needs a major version")
	request.merge()
	holds(t, p.fails(onFreshClone("CI_COMMIT_TAG=v1.1.0")), "version-too-low")
	p.sh(onFreshClone("CI_COMMIT_TAG=v2.0.0"))
}
