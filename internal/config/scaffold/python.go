package scaffold

import (
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/config/manifest"
	"github.com/mcpdrift/mcpdrift/internal/config/workflow"
)

var (
	makesPythonServer = text.LazyRegexp(
		`(?m)^\s*(from|import) mcp\.server\b`, `(?m)^\s*from fastmcp\b.* import [^#\n]*\bFastMCP\b`, `\bFastMCP\(`,
	)
	runsAsScript = text.LazyRegexp(`(?m)^if __name__ ==`, `(?m)^\w+\.run\(`)
)

// A pyproject is the part of pyproject.toml that says how a package is built.
type pyproject struct {
	Build struct {
		Backend string `toml:"build-backend"`
	} `toml:"build-system"`
	Tool struct {
		Setuptools struct {
			Packages any
			Modules  any `toml:"py-modules"`
		}
	}
}

func describePython(own *ownServer) {
	var p pyproject
	_ = toml.Unmarshal(readText(own.file(manifest.Python)), &p) // a script has none
	var runner []string                                         // what puts the project's environment on PATH
	isInstalled := p.Build.Backend != ""
	_, usesUV := folderHolding(own.folder, "uv.lock")
	own.toolchain = []workflow.Step{setupPython(own)}
	switch {
	case usesUV && own.manifest.Path != "":
		runner = []string{"uv", "run"}
		own.toolchain = []workflow.Step{workflow.InstallUV}
		own.build = []string{inFolder(own.folder, "uv sync --locked")}
	case exists(own.file("poetry.lock")):
		runner = []string{"poetry", "run"}
		own.toolchain = append(own.toolchain, workflow.Step{Run: "pipx install poetry"})
		own.build = []string{inFolder(own.folder, "poetry install")}
	case own.manifest.Package.Name != "" || exists(own.file("setup.py")):
		isInstalled = true
		own.build = []string{inFolder(own.folder, "python -m pip install --editable .")}
	case exists(own.file("requirements.txt")):
		own.build = []string{inFolder(own.folder, "python -m pip install --requirement requirements.txt")}
	default:
		own.mends = []string{"Nothing lists what " + own.entry.Name + " depends on; install that in the workflows."}
	}
	if command := pythonCommand(own); command != nil {
		own.startWith(slices.Concat(runner, command)...)
	}
	if isInstalled && own.folder == "." && p.guessesPackages() {
		own.mends = append(own.mends, "setuptools will take contracts/ for a package. "+
			"In pyproject.toml, name yours under [tool.setuptools], as packages or py-modules.")
	}
}

// pythonCommand returns the words that start the server in the project's environment, or none.
func pythonCommand(own *ownServer) []string {
	if script := own.likeliest(own.manifest.Programs); script != "" {
		return []string{script}
	}
	for _, source := range own.sources {
		folder := path.Dir(source)
		switch {
		case folder != "." && exists(own.file(folder+"/__main__.py")):
			return []string{"python", "-m", strings.ReplaceAll(strings.TrimPrefix(folder, "src/"), "/", ".")}
		case holds(own.file(source), runsAsScript()):
			return []string{"python", source}
		}
	}
	return nil
}

// guessesPackages reports whether setuptools looks for packages among the top folders.
func (p pyproject) guessesPackages() bool {
	usesSetuptools := p.Build.Backend == "" || strings.HasPrefix(p.Build.Backend, "setuptools")
	isTold := p.Tool.Setuptools.Packages != nil || p.Tool.Setuptools.Modules != nil
	return usesSetuptools && !isTold && !slices.ContainsFunc([]string{"src", "setup.py", "setup.cfg"}, exists)
}

func setupPython(own *ownServer) workflow.Step {
	version := `python-version: "3.x"`
	if own.manifest.Path != "" {
		version = "python-version-file: " + own.manifest.Path
	}
	if folder, found := folderHolding(own.folder, ".python-version"); found {
		version = "python-version-file: " + path.Join(folder, ".python-version")
	}
	return workflow.Step{Uses: workflow.SetupPython, With: []string{version}}
}
