// Package launch reads the command line that starts a server: which package or
// image it runs, and which words are the server's own arguments.
package launch

import (
	"path"
	"slices"
	"strings"
)

// A Launch is what a command line is known to run. One that is not understood runs no package and no image.
type Launch struct {
	Package       Package
	Program       string   // the package's command, if the line names it apart from the package
	RegistryFlags []string // those that tell npm or uv where to find the package
	IsImage       bool     // it runs a container's image
	Args          []string // the words after the program or script
}

// A fetcher is the start of a command line that runs a registry's package.
type fetcher struct {
	words    string
	registry Registry
}

var (
	fetchers = []fetcher{
		{"npx", NPM}, {"pnpx", NPM}, {"bunx", NPM}, {"npm exec", NPM}, {"npm x", NPM}, {"pnpm dlx", NPM},
		{"yarn dlx", NPM}, {"bun x", NPM}, {"uvx", PyPI}, {"uv tool run", PyPI}, {"pipx run", PyPI}, {"go run", Go},
	}
	// projectRunners are followed by "run" and a program of the project's environment.
	projectRunners = strings.Fields(`uv poetry pdm hatch pipenv`)
	// scriptRunners pass on only what follows "--".
	scriptRunners = strings.Fields(`npm pnpm yarn cargo dotnet`)
	// interpreters run the code that a later word names. Some are packages, but none is a server.
	interpreters = strings.Fields(`bun cross-env deno dotenv dotenv-cli esno fastmcp jiti mcp node nodemon nx py
		python python3 ts-node tsx turbo vite-node wrangler`)

	// valueFlags are the flags of those programs that take the next word.
	valueFlags = strings.Fields(`--cache --call --directory --env-file --extra --extra-index-url --from --group --import
		--index --index-url --default-index --loader --package --prefix --project --python --registry --require --spec
		--userconfig --with -C -c -p -r -w`)
	scriptExtensions = strings.Fields(`.js .mjs .cjs .ts .mts .cts .py .rb .php .pl .sh .go .jar .dll`)
)

// Parse reads a program and its arguments.
func Parse(command string, args []string) Launch {
	program := programName(command)
	for _, f := range fetchers {
		words := strings.Fields(f.words)
		if program == words[0] && len(args) >= len(words)-1 && slices.Equal(args[:len(words)-1], words[1:]) {
			return fetched(f.registry, args[len(words)-1:])
		}
	}
	_, operands := splitFlags(args)
	switch {
	case program == "docker" || program == "podman":
		return Launch{IsImage: len(operands) > 0 && operands[0] == "run"}
	case slices.Contains(projectRunners, program) && len(operands) > 0 && operands[0] == "run":
		if _, inner := splitFlags(operands[1:]); len(inner) > 0 {
			return Launch{Args: Parse(inner[0], inner[1:]).Args}
		}
		return Launch{}
	case slices.Contains(scriptRunners, program):
		if dashes := slices.Index(args, "--"); dashes >= 0 {
			return Launch{Args: args[dashes+1:]}
		}
		return Launch{}
	case slices.Contains(interpreters, program) || strings.HasPrefix(program, "python3."):
		return interpreted(operands)
	}
	return Launch{Package: installedAt(command), Args: args}
}

// MayRunScript reports whether an argument is a script, which the package or image may only be there to run.
func MayRunScript(args []string) bool {
	return slices.ContainsFunc(args, func(word string) bool { return isScript(word) && !strings.HasPrefix(word, "@") })
}

func isScript(word string) bool { return slices.Contains(scriptExtensions, path.Ext(word)) }

func programName(command string) string {
	name := path.Base(strings.ReplaceAll(command, `\`, "/"))
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd")
}

// splitFlags returns the values of the leading flags, by name, and the words from the first that is no flag.
func splitFlags(words []string) (flags map[string]string, operands []string) {
	flags = map[string]string{}
	for len(words) > 0 && strings.HasPrefix(words[0], "-") {
		name, value, isJoined := strings.Cut(words[0], "=")
		words = words[1:]
		if !isJoined && slices.Contains(valueFlags, name) && len(words) > 0 {
			value = words[0]
			words = words[1:]
		}
		flags[name] = value
	}
	return flags, words
}

// packageFlags name the package, where the next word is one of its commands. To uvx, -p is the Python.
var packageFlags = map[Registry][]string{NPM: {"--package", "-p"}, PyPI: {"--from", "--spec"}}

var registryFlags = strings.Fields(`--registry --index --index-url --default-index --extra-index-url`)

// fetched reads the words after a fetcher.
func fetched(registry Registry, words []string) Launch {
	flags, operands := splitFlags(words)
	if len(operands) == 0 {
		return Launch{}
	}
	l := Launch{Package: parseSpec(registry, operands[0]), Args: operands[1:]}
	if slices.Contains(interpreters, l.Package.Name) {
		return Parse(l.Package.Name, l.Args)
	}
	for _, flag := range packageFlags[registry] {
		if spec, isSet := flags[flag]; isSet {
			l.Package = parseSpec(registry, spec)
			l.Program = operands[0]
		}
	}
	for _, flag := range registryFlags {
		if value, isSet := flags[flag]; isSet {
			l.RegistryFlags = append(l.RegistryFlags, flag+"="+value)
		}
	}
	if len(l.Args) > 0 && l.Args[0] == "--" { // npm exec takes it for itself
		l.Args = l.Args[1:]
	}
	return l
}

// interpreted reads the words after an interpreter's flags: a script, a module or Deno's name for a package.
func interpreted(operands []string) Launch {
	if len(operands) > 0 && operands[0] == "run" {
		_, operands = splitFlags(operands[1:])
	}
	if len(operands) == 0 {
		return Launch{}
	}
	l := Launch{Package: installedAt(operands[0]), Args: operands[1:]}
	if registry, spec, _ := strings.Cut(operands[0], ":"); registry == string(NPM) || registry == string(JSR) {
		l.Package = parseSpec(Registry(registry), spec)
	}
	return l
}

// installedAt returns the npm package that holds a file, or none. A link in .bin does not tell its package.
func installedAt(file string) Package {
	_, within, isInstalled := strings.Cut("/"+strings.ReplaceAll(file, `\`, "/"), "/node_modules/")
	folders := strings.Split(within, "/")
	if !isInstalled || len(folders) < 2 {
		return Package{}
	}
	name := folders[0]
	if strings.HasPrefix(name, "@") {
		name += "/" + folders[1]
	}
	if slices.Contains(interpreters, name) {
		return Package{}
	}
	return parseSpec(NPM, name)
}
