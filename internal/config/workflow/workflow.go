// Package workflow writes the GitHub Actions workflows that run mcpdrift's Action.
package workflow

import (
	"bytes"
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"
)

//go:embed *.tmpl
var templates embed.FS

// Placeholder stands for the Action until the user says where their copy is.
const Placeholder = "OWNER/mcpdrift@REF"

const folder = ".github/workflows/"

// ReleasePath is the workflow that [Options.Release] adds.
const ReleasePath = folder + "release.yml"

// GateJob returns a job, as one line of YAML, that runs the gate for the release of a version.
func GateJob(version string) string {
	return `contract: {uses: ./.github/workflows/contract.yml, with: {version: "` + version + `"}, ` +
		`secrets: inherit, permissions: {contents: read, pull-requests: write}}`
}

// Options shape the workflows.
type Options struct {
	Action     string   // what follows "uses:"
	Own        bool     // the repository may release a server, so the gate also runs for releases
	Release    bool     // add a workflow that publishes behind the gate
	Published  bool     // one of its own servers has a package
	Submodules bool     // the repository has some
	Toolchains []Step   // that the repository's own servers need
	Build      []string // the commands that install and build those
	Packages   []string // of a workspace, by the names that their tags hold
	Commands   []string // that the other servers are started with
	Variables  []string // that the config needs
	// Environment holds a browser login, whose token only one job at a time may use. It is empty if there is none.
	Environment string
}

// A File is a workflow, at its path from the repository's root.
type File struct {
	Path string
	Data []byte
}

// Files returns the contract gate, the nightly check and, if asked for, the release.
func (o Options) Files() ([]File, error) {
	if !regexp.MustCompile(`^(\./[\w./-]*|[\w.-]+/[\w./-]+@[\w./+-]+)$`).MatchString(o.Action) {
		return nil, fmt.Errorf(
			"%q does not name an Action; write OWNER/REPO@REF, or ./PATH for a copy in this repository", o.Action)
	}
	t := template.Must(template.New("").Delims("<%", "%>").ParseFS(templates, "*.tmpl"))
	names := []string{"contract.yml", "nightly.yml"}
	if o.Release {
		names = append(names, "release.yml")
	}
	var files []File
	for _, name := range names {
		var b bytes.Buffer
		if err := t.ExecuteTemplate(&b, name+".tmpl", o); err != nil {
			return nil, err
		}
		files = append(files, File{folder + name, b.Bytes()})
	}
	return files, nil
}

// Unfinished reports whether the user must still say where the Action is.
func (o Options) Unfinished() bool { return o.Action == Placeholder }

// A Secret is the repository secret that fills a variable.
type Secret struct{ Variable, Name string }

// Secrets returns one for each variable that a runner does not set itself.
func (o Options) Secrets() []Secret {
	preset := []string{
		"CI", "HOME", "LANG", "PATH", "PWD", "SHELL", "TMPDIR", "USER",
		"GITHUB_REPOSITORY", "GITHUB_SHA", "GITHUB_WORKSPACE", "RUNNER_TEMP",
	}
	var secrets []Secret
	for _, v := range o.Variables {
		name := strings.ToUpper(v)
		if strings.HasPrefix(name, "GITHUB_") {
			name = "MCP_" + name // GitHub keeps these names, and the job's own token is not for servers
		}
		if !slices.Contains(preset, v) {
			secrets = append(secrets, Secret{v, name})
		}
	}
	return secrets
}
