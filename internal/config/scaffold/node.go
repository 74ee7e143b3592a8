package scaffold

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/config/manifest"
	"github.com/mcpdrift/mcpdrift/internal/config/workflow"
)

var (
	makesNodeServer = text.LazyRegexp(
		`["']@modelcontextprotocol/(sdk/server|server["'/])`, `["'](fastmcp|mcp-framework)["']`,
	)
	typeScript = []string{".ts", ".mts", ".cts"}
	javaScript = []string{".js", ".mjs", ".cjs"}
)

// A packageJSON is the part of package.json that says how to install and run a package.
type packageJSON struct {
	Main           string
	Bin            any // a path, or paths by command
	Scripts        struct{ Build, Start string }
	Private        bool
	Workspaces     any
	PackageManager string
}

func readPackageJSON(folder string) (pkg packageJSON) {
	_ = json.Unmarshal(readText(path.Join(folder, manifest.Node)), &pkg) // a field of an unexpected type is left out
	return pkg
}

// bin returns the file of the program that the package's users run, or "".
func (pkg packageJSON) bin(own *ownServer) string {
	bin, _ := pkg.Bin.(string)
	if bins, ok := pkg.Bin.(map[string]any); ok {
		bin, _ = bins[own.likeliest(own.manifest.Programs)].(string)
	}
	return bin
}

// serverInBuildFolder returns a package's program if that makes a server. It may be
// the package's only code, in a folder that is otherwise passed over.
func serverInBuildFolder(m manifest.Manifest) string {
	folder := path.Dir(m.Path)
	if path.Base(m.Path) != manifest.Node {
		return ""
	}
	bin := path.Join(folder, readPackageJSON(folder).bin(&ownServer{manifest: m}))
	if !holds(bin, makesNodeServer()) {
		return ""
	}
	return bin
}

func describeNode(own *ownServer) {
	pkg := readPackageJSON(own.folder)
	root := workspaceRoot(own.folder)
	manager := findNodeManager(root)
	own.toolchain = append([]workflow.Step{setupNode(root)}, manager.provide...)
	own.build = []string{inFolder(root, manager.install)}
	own.mends = manager.mends
	isBuilt := false
	for _, folder := range []string{root, own.folder} {
		if !isBuilt && readPackageJSON(folder).Scripts.Build != "" {
			own.build = append(own.build, inFolder(folder, manager.name+" run build"))
			isBuilt = true
		}
	}
	willRun := func(file string) bool {
		isRunnable := manager.name == "bun" || !slices.Contains(typeScript, path.Ext(file))
		return file != "" && isRunnable && (isBuilt || exists(own.file(file)))
	}
	switch {
	case willRun(pkg.bin(own)):
		own.startWith(manager.running(pkg.bin(own))...)
	case pkg.Scripts.Start != "":
		own.startWith(strings.Fields(manager.start)...)
	case root != own.folder: // a library of a workspace
	case willRun(pkg.Main):
		own.startWith(manager.running(pkg.Main)...)
	case len(own.sources) > 0 && willRun(own.sources[0]):
		own.startWith(manager.running(own.sources[0])...)
	}
}

// workspaceRoot returns the folder in which a package is installed: its own, or its workspace's.
func workspaceRoot(start string) string {
	locked, hasLock := folderHolding(start, "package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb")
	for folder := start; ; folder = path.Dir(folder) {
		switch {
		case exists(path.Join(folder, "pnpm-workspace.yaml")), readPackageJSON(folder).Workspaces != nil:
			return folder
		case folder == ".", hasLock && folder == locked:
			return start
		}
	}
}

// A nodeManager is a package manager, as its lock file shows it.
type nodeManager struct {
	name    string
	provide []workflow.Step // install it, unless GitHub's runners have it
	install string
	runtime string // runs a file, with the packages in sight
	start   string // runs the start script, and adds nothing to its output
	mends   []string
}

// running returns the words that run a file.
func (m nodeManager) running(file string) []string {
	return append(strings.Fields(m.runtime), path.Clean(file))
}

var isYarn2Lock = text.LazyRegexp(`(?m)^__metadata:`)

func findNodeManager(root string) nodeManager {
	has := func(file string) bool { return exists(path.Join(root, file)) }
	m := nodeManager{name: "npm", install: "npm install", runtime: "node", start: "npm --silent start"}
	switch {
	case has("package-lock.json"), has("npm-shrinkwrap.json"):
		m.install = "npm ci"
	case has("pnpm-lock.yaml"):
		m.name = "pnpm"
		m.install = "pnpm install --frozen-lockfile"
		m.providePNPM(root)
	case holds(path.Join(root, "yarn.lock"), isYarn2Lock()): // it has no --silent, and by default no node_modules
		return nodeManager{
			name: "yarn", provide: []workflow.Step{{Run: "npm install --global --force corepack"}},
			install: "yarn install --immutable", runtime: "yarn node", start: "yarn start",
		}
	case has("yarn.lock"):
		m.name = "yarn"
		m.install = "yarn install --frozen-lockfile"
		m.start = "yarn --silent start"
	case has("bun.lock"), has("bun.lockb"):
		return nodeManager{
			name: "bun", provide: []workflow.Step{{Uses: workflow.SetupBun}},
			install: "bun install --frozen-lockfile", runtime: "bun", start: "bun --silent start",
		}
	}
	return m
}

var (
	installedByPNPM = text.LazyRegexp(`packageManager"?: "?pnpm@(\d+)`)
	pnpmLockFormat  = text.LazyRegexp(`(?m)^lockfileVersion: '?(\d+)`)
	// pnpmOfLockFormat is the last major version that writes a format, and lets a dependency's script go unapproved.
	pnpmOfLockFormat = map[string]string{"5": "7", "6": "8", "9": "10"}
)

// providePNPM names the project's own pnpm, since the newest refuses to install what an older one did.
func (m *nodeManager) providePNPM(root string) {
	file := path.Join(root, manifest.Node)
	if strings.HasPrefix(readPackageJSON(root).PackageManager, "pnpm@") {
		m.provide = []workflow.Step{{Uses: workflow.SetupPNPM, With: []string{"package_json_file: " + file}}}
		return
	}
	major := "latest"
	if format := pnpmLockFormat().FindSubmatch(readText(path.Join(root, "pnpm-lock.yaml"))); format != nil {
		major = cmp.Or(pnpmOfLockFormat[string(format[1])], major)
	}
	if used := installedByPNPM().FindSubmatch(readText(path.Join(root, "node_modules/.modules.yaml"))); used != nil {
		major = string(used[1])
	}
	m.provide = []workflow.Step{{Uses: workflow.SetupPNPM, With: []string{"version: " + major}}}
	const format = "%s has no packageManager, so the workflows use pnpm %s. If yours differs, change that."
	m.mends = []string{fmt.Sprintf(format, file, major)}
}

func setupNode(root string) workflow.Step {
	version := "node-version: lts/*"
	for _, name := range []string{".node-version", ".nvmrc"} {
		if folder, found := folderHolding(root, name); found {
			version = "node-version-file: " + path.Join(folder, name)
		}
	}
	return workflow.Step{Uses: workflow.SetupNode, With: []string{version}}
}
