package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// serverWordFlag is the hidden flag that carries each word after -- to the command.
// The library would mix those words up with the command's own arguments.
const serverWordFlag = "server-word"

// serverCommand returns the words after --, or nil if there are none.
func serverCommand(c *cli.Context) []string { return c.StringSlice(serverWordFlag) }

// reachesServers reports whether a command takes a server's address.
func reachesServers(command *cli.Command) bool {
	return command != nil && flagOf(command, serverWordFlag) != nil
}

// arrange lets flags stand anywhere. It puts the arguments in the only order that
// the library reads rightly: the command, its flags under their long names, then the rest.
func arrange(app *cli.App, args []string) ([]string, error) {
	var afterDashes []string
	dashes := slices.Index(args, "--")
	if dashes >= 0 {
		afterDashes = args[dashes+1:]
		args = args[:dashes]
	}
	if len(args) == 0 {
		return nil, fmt.Errorf("give a command: %s; see: mcpdrift --help", listCommands(app))
	}
	if args[0] == "help" {
		args = slices.Concat(args[1:], []string{"--help"})
	}
	at := commandIndex(app, args)
	if at >= len(args) {
		return args, nil // only flags, such as --version
	}
	command := app.Command(args[at])
	if command == nil {
		return nil, fmt.Errorf("unknown command %q; the commands are %s", args[at], listCommands(app))
	}

	flags, operands, err := separate(command, slices.Concat(args[:at], args[at+1:]))
	switch {
	case errors.Is(err, errHelp):
		return []string{command.Name, "--help"}, nil
	case err != nil:
		return nil, err
	case flagOf(command, releaseWordFlag) != nil && namesRelease(flags, operands):
		for _, word := range afterDashes {
			flags = append(flags, "--"+releaseWordFlag+"="+word)
		}
	case !reachesServers(command): // then -- only ends the flags
		operands = append(operands, afterDashes...)
	case dashes >= 0 && len(afterDashes) == 0:
		return nil, errors.New("give the server's command after --")
	default:
		for _, word := range afterDashes {
			flags = append(flags, "--"+serverWordFlag+"="+word)
		}
	}
	return slices.Concat([]string{command.Name}, flags, []string{"--"}, operands), nil
}

// commandIndex returns the index of the first word that is neither a flag nor a flag's value.
func commandIndex(app *cli.App, args []string) int {
	at := 0
	for at < len(args) && strings.HasPrefix(args[at], "-") {
		wantsValue := func(c *cli.Command) bool { return takesValue(flagOf(c, args[at])) }
		if slices.ContainsFunc(app.Commands, wantsValue) {
			at++
		}
		at++
	}
	return at
}

var errHelp = errors.New("help was asked for")

// separate splits a command's words into operands and flags, each flag as --NAME or --NAME=VALUE.
func separate(command *cli.Command, words []string) (flags, operands []string, err error) {
	for i := 0; i < len(words); i++ {
		name, value, joined := strings.Cut(words[i], "=")
		option := flagOf(command, name)
		switch {
		case !strings.HasPrefix(name, "-") || name == "-":
			operands = append(operands, words[i])
		case name == "-h" || name == "--help":
			return nil, nil, errHelp
		case option == nil || option.Names()[0] == serverWordFlag || option.Names()[0] == releaseWordFlag:
			return nil, nil, unknownFlag(command, name, operands)
		case joined:
			flags = append(flags, longName(option)+"="+value)
		case !takesValue(option):
			flags = append(flags, longName(option))
		case i+1 == len(words) || strings.HasPrefix(words[i+1], "--"):
			return nil, nil, fmt.Errorf("%s needs a value; see: mcpdrift %s --help", name, command.Name)
		default:
			i++
			flags = append(flags, longName(option)+"="+words[i])
		}
	}
	return flags, operands, nil
}

// unknownFlag returns the error for a flag that follows the given operands. After
// a name and another word, it is likely a flag of the server's own command.
func unknownFlag(command *cli.Command, name string, operands []string) error {
	advice := fmt.Sprintf("see: mcpdrift %s --help", command.Name)
	if len(operands) > 1 && reachesServers(command) {
		advice = fmt.Sprintf("a server's command goes after --, as in: mcpdrift %s NAME -- COMMAND ARG", command.Name)
	}
	return fmt.Errorf("%s has no flag %s; %s", command.Name, name, advice)
}

// flagOf returns the flag that a word names, with or without dashes, or nil.
func flagOf(command *cli.Command, word string) cli.Flag {
	for _, f := range command.Flags {
		if slices.Contains(f.Names(), strings.TrimLeft(word, "-")) {
			return f
		}
	}
	return nil
}

func longName(f cli.Flag) string { return "--" + f.Names()[0] }

func takesValue(f cli.Flag) bool {
	documented, ok := f.(cli.DocGenerationFlag)
	return ok && documented.TakesValue()
}

func commandNames(app *cli.App) []string {
	var names []string
	for _, c := range app.Commands {
		names = append(names, c.Name)
	}
	return names
}

func listCommands(app *cli.App) string { return text.List(commandNames(app), len(app.Commands)) }
