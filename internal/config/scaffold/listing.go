package scaffold

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/base/web"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/config/launch"
	"github.com/mcpdrift/mcpdrift/internal/config/vars"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// A listing is a server.json: how the MCP Registry tells users to run a server.
type listing struct {
	path     string
	Name     string
	Packages []listedPackage
	Remotes  []struct{ URL string }
}

type listedPackage struct {
	RegistryType, Identifier string
	Transport                struct{ URL string } // a server on stdio has none
	RuntimeArguments         []listedInput        // of npx, uvx or docker
	PackageArguments         []listedInput
	EnvironmentVariables     []listedInput
}

// A listedInput is an argument or a variable.
type listedInput struct {
	Type, Name, ValueHint string
	Value, Default        string // a value may hold {NAME}, for the user to fill in
	IsRequired, IsSecret  bool
}

// readListing returns nil for another kind of file of that name.
func readListing(file string) (*listing, error) {
	l := &listing{path: file}
	err := json.Unmarshal(readText(file), l) // a field of an unexpected type is left out
	if _, isDamaged := errors.AsType[*json.SyntaxError](err); isDamaged {
		return nil, err
	}
	if l.Name == "" || len(l.Packages)+len(l.Remotes) == 0 {
		return nil, nil
	}
	return l, nil
}

func (p listedPackage) published() launch.Package {
	published, _ := launch.ParsePackage(p.RegistryType + ":" + p.Identifier) // zero for other registries
	return published
}

// image returns an image's name without its tag or Docker's own host.
func image(reference string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(reference, "docker.io/"), ":")
	return name
}

// describes reports whether a client's server is one of the listing's packages or remotes.
func (l *listing) describes(s *config.Server) bool {
	for _, remote := range l.Remotes {
		if s.URL != "" && strings.TrimSuffix(s.URL, "/") == strings.TrimSuffix(remote.URL, "/") {
			return true
		}
	}
	launched := s.Launch()
	return slices.ContainsFunc(l.Packages, func(p listedPackage) bool {
		if p.RegistryType == "oci" {
			isImage := func(word string) bool { return image(word) == image(p.Identifier) }
			return launched.IsImage && slices.ContainsFunc(s.Args, isImage)
		}
		return launched.Package.Registry == p.published().Registry && launched.Package.HasName(p.Identifier)
	})
}

// packageFor returns the listed package that is closest to a server's checkout, and is on stdio if one is.
func (l *listing) packageFor(own *ownServer) (listedPackage, bool) {
	distance := func(p listedPackage) int {
		far := 0
		if !own.manifest.Defines(p.published()) {
			far += 2
		}
		if p.Transport.URL != "" {
			far++
		}
		return far
	}
	if len(l.Packages) == 0 {
		return listedPackage{}, false
	}
	return slices.MinFunc(l.Packages, func(a, b listedPackage) int { return distance(a) - distance(b) }), true
}

// addLaunch gives a server's entry the package, arguments and variables that its users start it with.
func (l *listing) addLaunch(own *ownServer) {
	p, found := l.packageFor(own)
	if !found {
		return
	}
	if p.published().IsInstallable() {
		own.entry.Package = config.PackageName(p.published().String())
	}
	if u, err := url.Parse(p.Transport.URL); err == nil && web.IsLoopback(u) {
		own.entry.URL = vars.Escape(p.Transport.URL)
	}
	args := p.args(own.entry.Name)
	if len(args) == 0 && p.RegistryType == "oci" {
		args = imageArgs(own.file("Dockerfile"))
	}
	if len(args) > 0 && slices.Contains([]string{"npm", "cargo"}, own.entry.Command) {
		own.entry.Args = append(own.entry.Args, "--")
	}
	own.entry.Args = append(own.entry.Args, args...)
	var optionalSecrets []string
	own.entry.Env, optionalSecrets = p.env()
	if len(optionalSecrets) > 0 {
		const format = "If %s will not start without a key, add one of these to its env: %s"
		own.mends = append(own.mends, fmt.Sprintf(format, own.entry.Name, strings.Join(optionalSecrets, ", ")))
	}
	if needed := vars.Used(fmt.Sprint(args, own.entry.Env)); len(needed) > 0 {
		const format = "Set %s, which %s requires. Any value will do if the server lists its tools without using it."
		own.mends = append(own.mends, fmt.Sprintf(format, text.List(needed, len(needed)), l.path))
	}
}

// args returns the arguments that are fixed or required.
func (p listedPackage) args(server string) []string {
	var words []string
	for _, arg := range p.PackageArguments {
		setting, isNeeded := arg.setting(vars.Name(server, cmp.Or(arg.ValueHint, arg.Name, "argument")))
		if isNeeded && arg.Type == "named" {
			words = append(words, vars.Escape(arg.Name))
		}
		if isNeeded {
			words = append(words, setting)
		}
	}
	return words
}

// env returns the variables that are fixed or required, with those that Docker
// is told to set. It names the credentials among the rest.
func (p listedPackage) env() (env map[string]string, optionalSecrets []string) {
	variables := slices.Clone(p.EnvironmentVariables)
	for _, arg := range p.RuntimeArguments {
		if arg.Name == "-e" || arg.Name == "--env" {
			arg.Name, _, _ = strings.Cut(arg.Value, "=")
			arg.Value = "" // a fixed one is for the container
			variables = append(variables, arg)
		}
	}
	env = map[string]string{}
	for _, variable := range variables {
		switch setting, isNeeded := variable.setting(vars.Name(variable.Name)); {
		case isNeeded && variable.Name != "":
			env[variable.Name] = setting
		case variable.IsSecret || secret.IsCredentialName(variable.Name):
			optionalSecrets = append(optionalSecrets, variable.Name)
		}
	}
	return env, optionalSecrets
}

// setting returns an input's value. One that the user must give is read from a variable.
func (in listedInput) setting(variable string) (setting string, isNeeded bool) {
	switch {
	case in.Value != "" && !strings.Contains(in.Value, "{"):
		return in.Value, true
	case in.Default != "" && !in.IsSecret && !strings.ContainsAny(in.Default, "{}"):
		return vars.Part{Variable: variable, Text: in.Default, HasDefault: true}.String(), in.IsRequired
	}
	return vars.Part{Variable: variable}.String(), in.IsRequired
}

var (
	hasEntrypoint = text.LazyRegexp(`(?m)^ENTRYPOINT\s`)
	dockerCommand = text.LazyRegexp(`(?m)^CMD\s+(\[.*\])`)
)

// imageArgs returns the arguments that a Dockerfile gives its program by default.
func imageArgs(dockerfile string) []string {
	var args []string
	commands := dockerCommand().FindAllSubmatch(readText(dockerfile), -1)
	if len(commands) > 0 && holds(dockerfile, hasEntrypoint()) {
		_ = json.Unmarshal(commands[len(commands)-1][1], &args) // otherwise the line is for a shell
	}
	for i, arg := range args {
		args[i] = vars.Escape(arg)
	}
	return args
}
