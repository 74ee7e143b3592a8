package workflow

import (
	"path"
	"slices"
	"strings"
)

// A Step installs or builds something that a server needs. It has either Uses or Run.
// Its text is written into YAML as it is.
type Step struct {
	Uses string
	With []string // as "key: value"
	Run  string
}

// InstallUV provides uv and uvx.
var InstallUV = Step{Run: "pipx install uv"}

// The actions that provide a language or a package manager.
const (
	SetupBun    = "oven-sh/setup-bun@v2"
	SetupDeno   = "denoland/setup-deno@v2"
	SetupGo     = "actions/setup-go@v6"
	SetupNode   = "actions/setup-node@v6"
	SetupPNPM   = "pnpm/action-setup@v4"
	SetupPython = "actions/setup-python@v6"
)

var (
	// setup-go forbids Go to fetch a newer toolchain, which a vendor's module may come to need.
	newestGo = Step{Uses: SetupGo, With: []string{"go-version: stable"}}
	anyPNPM  = Step{Run: "npm install --global pnpm@10"}

	// providers has the step that provides a program.
	providers = map[string]Step{
		"go": newestGo, "uv": InstallUV, "uvx": InstallUV, "pnpm": anyPNPM, "pnpx": anyPNPM,
		"bun": {Uses: SetupBun}, "bunx": {Uses: SetupBun}, "deno": {Uses: SetupDeno},
	}
	// preinstalled are programs of GitHub's Ubuntu image.
	preinstalled = strings.Fields(`bash cargo docker dotnet env gradle java make mvn node npm npx perl php pipx podman
		python python3 ruby sh yarn`)
)

// Steps returns each toolchain once, with those that the commands need, and then the build.
func (o Options) Steps() []Step {
	var steps []Step
	indexOf := func(step Step) int {
		return slices.IndexFunc(steps, func(other Step) bool { return other.Uses == step.Uses && other.Run == step.Run })
	}
	for _, step := range o.Toolchains {
		if indexOf(step) < 0 {
			steps = append(steps, step)
		}
	}
	for _, command := range o.Commands {
		step, isKnown := providers[path.Base(command)]
		switch i := indexOf(step); {
		case !isKnown, step.Run == anyPNPM.Run && indexOf(Step{Uses: SetupPNPM}) >= 0:
		case i < 0:
			steps = append(steps, step)
		default:
			steps[i] = step // the newest Go builds the project's own module too
		}
	}
	for _, command := range o.Build {
		steps = append(steps, Step{Run: command})
	}
	return steps
}

// Unprovided returns the commands that are neither on a runner, nor set up, nor files of the repository.
func (o Options) Unprovided() []string {
	var lacking []string
	for _, command := range o.Commands {
		_, isProvided := providers[command]
		isOwnFile := strings.Contains(command, "/") && !path.IsAbs(command)
		if !isProvided && !isOwnFile && !slices.Contains(preinstalled, command) && !slices.Contains(lacking, command) {
			lacking = append(lacking, command)
		}
	}
	return lacking
}
