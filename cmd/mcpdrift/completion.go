package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/rules"
)

// Each script asks the program for the words that may follow a command, and lets the shell add files.
var completionScripts = map[string]string{
	"bash": `_mcpdrift() {
  local command=
  [ "$COMP_CWORD" -gt 1 ] && command=${COMP_WORDS[1]}
  COMPREPLY=($(compgen -W "$(mcpdrift completion --words="$command")" -- "${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _mcpdrift mcpdrift
`,
	"zsh": `_mcpdrift() {
  local command=
  (( CURRENT > 2 )) && command=${words[2]}
  compadd -- ${(f)"$(mcpdrift completion --words="$command")"} || _files
}
compdef _mcpdrift mcpdrift
`,
	"fish": `complete -c mcpdrift -a '(set -l words (commandline -opc); mcpdrift completion --words="$words[2]")'
`,
	"powershell": `Register-ArgumentCompleter -Native -CommandName mcpdrift -ScriptBlock {
  param($word, $ast)
  $command = "$($ast.CommandElements[1])"
  if ($command -eq $word) { $command = '' }
  mcpdrift completion "--words=$command" | Where-Object { $_.StartsWith($word) }
}
`,
}

var completionCommand = &cli.Command{
	Name:      "completion",
	Usage:     "print a shell's completion script",
	ArgsUsage: "bash|zsh|fish|powershell",
	Description: `Example:
  source <(mcpdrift completion bash)`,
	Flags: []cli.Flag{&cli.StringFlag{Name: "words", Hidden: true}},
	Action: func(c *cli.Context) error {
		script, known := completionScripts[c.Args().First()]
		if c.IsSet("words") {
			script = strings.Join(words(c.App, c.String("words")), "\n") + "\n"
		} else if !known {
			return errors.New("name a shell: bash, zsh, fish or powershell")
		}
		_, err := fmt.Print(script)
		return err
	},
}

func words(app *cli.App, name string) (list []string) {
	command := app.Command(name)
	if command == nil {
		for _, c := range app.Commands {
			list = append(list, c.Name)
		}
		return list
	}
	for _, f := range command.VisibleFlags() {
		list = append(list, "--"+f.Names()[0])
	}
	if name == "rules" {
		for _, r := range rules.All() {
			list = append(list, r.ID)
		}
	} else if file, err := config.Load("mcpdrift.yaml"); err == nil && flagOf(command, "config") != nil {
		for _, s := range file.Servers {
			list = append(list, s.Name)
		}
	}
	return list
}
