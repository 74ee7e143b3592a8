package main

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/config/scaffold"
	"github.com/mcpdrift/mcpdrift/internal/config/workflow"
	"github.com/mcpdrift/mcpdrift/internal/history"
)

var initCommand = &cli.Command{
	Name:  "init",
	Usage: "make mcpdrift.yaml and GitHub workflows for your server, or from a client's config",
	Description: `It finds your own servers by server.json, and in Node, Python, Go and Rust code. It reads the files of
Claude Code and Desktop, VS Code, Copilot, Cursor, Codex, Gemini, opencode, Zed, Continue
and Goose, and those of plugins and bundles. A file in the repository is named under
import. The servers of any other are copied, with variables for their credentials.
It starts no server and overwrites nothing.

Example:
  mcpdrift init
  mcpdrift init --from ~/.cursor/mcp.json --action my-org/mcpdrift@v1.0.0`,
	Flags: []cli.Flag{
		&cli.StringSliceFlag{
			Name:        "from",
			Usage:       "import the servers in `FILE`",
			DefaultText: "the clients' files in this folder",
			KeepSpace:   true,
		},
		&cli.StringFlag{
			Name:  "action",
			Usage: "in the workflows, use the copy of mcpdrift at `REF`: OWNER/REPO@TAG or ./PATH",
			Value: workflow.Placeholder,
		},
	},
	Action: initProject,
}

func initProject(c *cli.Context) error {
	if c.NArg() > 0 {
		return errors.New("init takes no arguments; name a client's file with --from FILE")
	}
	result, err := scaffold.Run(scaffold.Options{
		From:          c.StringSlice("from"),
		Action:        c.String("action"),
		IsCommittable: func(path string) bool { return history.IsCommittable(c.Context, ".", path) },
	})
	var written []string
	for _, f := range result.Files {
		if f.Written {
			written = append(written, f.Path)
			fmt.Println("wrote", f.Path)
		} else {
			fmt.Println("kept ", f.Path, "(it already exists)")
		}
	}
	printList("Servers:", result.Servers)
	printList("Notes:", result.Notes)
	printList("Next:", result.Steps)
	return errors.Join(err, history.RefuseIgnored(c.Context, written...))
}

func printList(title string, lines []string) {
	if len(lines) > 0 {
		fmt.Printf("\n%s\n", title)
	}
	for _, line := range lines {
		fmt.Println("  -", text.Line(line))
	}
}
