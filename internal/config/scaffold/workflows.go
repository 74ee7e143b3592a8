package scaffold

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/config/launch"
	"github.com/mcpdrift/mcpdrift/internal/config/workflow"
)

// workflowNeeds returns what the workflows must provide for a config's servers.
func workflowNeeds(action string, file *config.File, project *ownProject) workflow.Options {
	needs := workflow.Options{Action: action, Variables: file.Variables(), Submodules: exists(".gitmodules")}
	needs.Own = len(project.servers) > 0 || len(file.Active()) == 0
	for _, s := range file.Active() {
		needs.Own = needs.Own || !s.Vendor
		if pkg, _ := s.Published(); s.IsOwnPackage() {
			needs.Published = true
			needs.Commands = append(needs.Commands, installers[pkg.Registry])
		}
		if s.Login != nil && s.Login.Secret != "" && needs.Environment == "" {
			needs.Environment = environmentOf(s.Login)
		}
		isProvided := func(own *ownServer) bool { return own.entry.Command == s.Command && s.Launch().Package.Name == "" }
		if s.Command != "" && !slices.ContainsFunc(project.servers, isProvided) {
			needs.Commands = append(needs.Commands, s.Command)
		}
	}
	for _, own := range project.servers {
		needs.Toolchains = append(needs.Toolchains, own.toolchain...)
		needs.Build = appendNew(needs.Build, own.build...)
		if own.folder != "." {
			needs.Packages = append(needs.Packages, own.entry.Name)
		}
	}
	return needs
}

var installers = map[launch.Registry]string{launch.NPM: "npm", launch.PyPI: "uv"}

var environmentFlag = text.LazyRegexp(`\s(?:--env|-e)[ =]["']?([\w.-]+)`)

// environmentOf returns the GitHub environment in which a login is saved.
func environmentOf(login *config.Login) string {
	if flag := environmentFlag().FindStringSubmatch(strings.Join(login.SaveCommand, " ")); flag != nil {
		return flag[1]
	}
	return "vendors"
}

// workflowSteps says what the user must do before the workflows can run.
func workflowSteps(o workflow.Options) []string {
	var steps, secrets []string
	if lacking := o.Unprovided(); len(lacking) > 0 {
		steps = append(steps, "GitHub's runners may lack "+text.List(lacking, len(lacking))+
			". Install what they lack in contract.yml and nightly.yml, before the Action.")
	}
	for _, s := range o.Secrets() {
		secrets = append(secrets, s.Name)
	}
	switch list := text.List(secrets, len(secrets)); {
	case o.Environment != "":
		steps = append(steps, "On GitHub, make the environment "+o.Environment+", and give it these secrets: "+list)
	case len(secrets) > 0:
		steps = append(steps, "Add these repository secrets on GitHub: "+list,
			"If you use Dependabot, add them as Dependabot secrets too; its pull requests get no others.")
	}
	if o.Unfinished() {
		steps = append(steps, placeholderStep(o.Action))
	}
	if _, err := os.Stat(".git"); err != nil {
		steps = append(steps, "If this folder is not the repository's root, "+
			"move .github there and give the Action a working-directory.")
	}
	return steps
}

// placeholderStep says what to write in the workflows for the Action, which may not have been named.
func placeholderStep(action string) string {
	if action == workflow.Placeholder {
		action = "your copy of mcpdrift's repository and a tag or commit"
	}
	return "In the workflows, replace " + workflow.Placeholder + " with " + action + "."
}

var (
	publishesTo = map[launch.Registry]func() *regexp.Regexp{
		launch.NPM:  text.LazyRegexp(`\b(npm|pnpm|yarn|bun)( -\S+)* publish\b`, `npm-publish|changesets/action`),
		launch.PyPI: text.LazyRegexp(`\b(uv|poetry|hatch|flit|pdm)( -\S+)* publish\b`, `\btwine upload\b`, `pypi-publish`),
	}
	publishesElsewhere = text.LazyRegexp(
		`\b(cargo|mcp-publisher)( -\S+)* publish\b`, `\bgh release create\b`, `\bdocker/build-push-action\b`,
		`goreleaser|semantic-release|release-please-action|release-plz|action-gh-release`,
	)
	opensVersionPullRequest = text.LazyRegexp(`changesets/action|release-please-action|release-plz`)
	runsSemanticRelease     = text.LazyRegexp(`(^|[^\w-]|/)semantic-release`)
	callsGate               = text.LazyRegexp(`uses:\s*["']?\./\.github/workflows/contract\.yml`)
)

// A publisher is a workflow that publishes a release, or has the name of the one that we would write.
type publisher struct {
	path string
	text []byte
}

func findPublishers() []publisher {
	files, _ := filepath.Glob(".github/workflows/*.y*ml")
	var publishers []publisher
	for _, file := range files {
		p := publisher{filepath.ToSlash(file), readText(file)}
		publishes := p.uploads(launch.NPM) || p.uploads(launch.PyPI) || publishesElsewhere().Match(p.text)
		if publishes || p.path == workflow.ReleasePath {
			publishers = append(publishers, p)
		}
	}
	return publishers
}

func (p publisher) uploads(registry launch.Registry) bool {
	return publishesTo[registry] != nil && publishesTo[registry]().Match(p.text)
}

// namePackages gives a package to each server that a workflow publishes. A name alone
// is not enough: in the registry it may be a stranger's, whose code the nightly would run.
func (project *ownProject) namePackages(publishers []publisher) {
	for _, own := range project.servers {
		pkg := own.manifest.Package.At("")
		name := config.PackageName(pkg.String())
		isUploaded := slices.ContainsFunc(publishers, func(p publisher) bool { return p.uploads(pkg.Registry) })
		isPrivate := pkg.Registry == launch.NPM && readPackageJSON(own.folder).Private
		if own.entry.Package == "" && isUploaded && !isPrivate && len(own.manifest.Programs) > 0 && name.Validate() == nil {
			own.entry.Package = name
		}
	}
}

// triggers reports whether the workflow runs for a tag, and whether it runs for anything else.
func (p publisher) triggers() (forTags, forOthers bool) {
	var file struct{ On any }
	_ = yaml.Unmarshal(p.text, &file) // what cannot be read is not known to run for a tag
	events, isMap := file.On.(map[string]any)
	if !isMap {
		events = map[string]any{}
		for _, name := range append(jsonv.At[[]any](file.On), jsonv.At[string](file.On)) {
			events[jsonv.At[string](name)] = nil
		}
		delete(events, "")
	}
	for name, filters := range events {
		has := func(key string) bool {
			return jsonv.At[any](filters, key) != nil || jsonv.At[any](filters, key+"-ignore") != nil
		}
		isPushOfTag := name == "push" && has("tags")
		forTags = forTags || name == "release" || isPushOfTag
		forOthers = forOthers || name != "release" && (!isPushOfTag || has("branches"))
	}
	return forTags, forOthers
}

// gateSteps tells the user how to put the gate before each publisher that lacks it. Those that need the same share a step.
func gateSteps(publishers []publisher) []string {
	var advices []string
	files := map[string][]string{} // by advice
	for _, p := range publishers {
		if !callsGate().Match(p.text) {
			advice := p.gateAdvice()
			advices = appendNew(advices, advice)
			files[advice] = append(files[advice], path.Base(p.path))
		}
	}
	var steps []string
	for _, advice := range advices {
		steps = append(steps, "In "+text.List(files[advice], len(publishers))+", "+advice)
	}
	return steps
}

// gateAdvice never gives a branch's name as the version, which would block every release.
func (p publisher) gateAdvice() string {
	const addJob = `give the job that publishes "needs: contract", and add this job: `
	forTags, forOthers := p.triggers()
	switch {
	case forTags && !forOthers:
		return addJob + workflow.GateJob("${{ github.ref_name }}")
	case forTags:
		return addJob + workflow.GateJob("${{ github.ref_type == 'tag' && github.ref_name || '' }}")
	case opensVersionPullRequest().Match(p.text):
		return "a bot decides the version in a pull request, which the gate judges. " +
			"Make check a required status check, and give the bot a token whose pull requests start workflows."
	case runsSemanticRelease().Match(p.text):
		return "put mcpdrift on PATH, and give the plugin @semantic-release/exec this verifyReleaseCmd: " +
			"mcpdrift check --release ${nextRelease.version}"
	}
	return "no tag names the version. If it publishes your server, fill in VERSION, " + addJob + workflow.GateJob("VERSION")
}
