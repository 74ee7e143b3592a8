package launch

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

var (
	// otherRunners start what a later word names, as the fetchers, runners and interpreters do.
	otherRunners = strings.Fields(`bash bundle cd cmd conda dnx docker env exec gradle gradlew java make
		mise mvn mvnw php podman ruby sh sudo wsl zsh`)
	// runnerVerbs stand between a runner and what it starts.
	runnerVerbs = strings.Fields(`run exec x dlx tool task compose container artisan /c`)
	// namingFlags are the flags of runners, beside valueFlags, whose value is a name.
	namingFlags = strings.Fields(`--bin --example --filter --name --workspace -classpath -cp -n`)
	// containerSwitches are the flags of `docker run` that take no value. All others do.
	containerSwitches = strings.Fields(`-d -i -it -q -t -T --detach --init --interactive --privileged --quiet
		--read-only --rm --tty`)
	shells = strings.Fields(`bash sh zsh cmd`)

	subcommand = text.LazyRegexp(`^[a-z]+$`)
)

// Names returns the words of a command line that are names by their place: the program and, if that
// is a runner, its own options and the package, image, module or script that it starts. Of the
// server's own arguments only the first can be, as its subcommand or subject: a password comes after a user.
func Names(command string, args []string) []string {
	names := []string{command}
	program := programName(command)
	isPackage := strings.Contains(command, "/") && !strings.ContainsAny(command[:1], "/.~$") // as acme/node is
	if isPackage || !isRunner(program) {
		// A wrapper that we do not know may name a runner after its own arguments.
		if i := slices.Index(args, "--") + 1; 0 < i && i < len(args) && isRunner(programName(args[i])) {
			return append(names, Names(args[i], args[i+1:])...)
		}
		if len(args) > 0 && subcommand().MatchString(args[0]) {
			return append(names, args[0])
		}
		return names
	}
	for i := 0; i < len(args); i++ {
		word := args[i]
		switch {
		case word == "--" && slices.Contains(scriptRunners, program):
			return names
		case slices.Contains(shells, program) && strings.Contains(word, " "):
			return append(names, namesInLine(word)...)
		case takesName(program, word) && i+1 < len(args):
			i++
			names = append(names, args[i])
		case strings.HasPrefix(word, "-") || strings.Contains(word, "=") && !strings.Contains(word, "=="):
			// The word after a flag that we do not know may be its value, or what is started. Either is the runner's.
		case slices.Contains(runnerVerbs, word):
			names = append(names, word)
		default:
			return append(names, Names(word, args[i+1:])...)
		}
	}
	return names
}

func isRunner(program string) bool {
	if program == "mcp" { // the Python SDK's runner, but also many a server
		return false
	}
	isFetcher := func(f fetcher) bool { return strings.Fields(f.words)[0] == program }
	return slices.ContainsFunc(fetchers, isFetcher) || strings.HasPrefix(program, "python3.") ||
		slices.Contains(slices.Concat(projectRunners, scriptRunners, interpreters, otherRunners), program)
}

// takesName reports whether word is a runner's flag, to which the next word belongs.
func takesName(program, word string) bool {
	switch {
	case slices.Contains(shells, program):
		return false
	case program == "docker" || program == "podman":
		return strings.HasPrefix(word, "-") && !strings.Contains(word, "=") && !slices.Contains(containerSwitches, word)
	}
	return slices.Contains(valueFlags, word) || slices.Contains(namingFlags, word)
}

// namesInLine is Names for each command in a line for a shell.
func namesInLine(line string) []string {
	var names []string
	for command := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(";&|\n", r) }) {
		// Quotes may hide a separator, so that what follows them need not be a command.
		isQuoted := strings.Count(command, `"`)%2+strings.Count(command, "'")%2 > 0
		names = append(names, Names("env", strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(command)))...)
		if isQuoted {
			break
		}
	}
	return names
}
