package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/mcpdrift/mcpdrift/internal/base/browser"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/mcp"
	"github.com/mcpdrift/mcpdrift/internal/server"
)

// loginTimeout leaves time to find a password and a second factor.
const loginTimeout = 10 * time.Minute

var loginCommand = &cli.Command{
	Name:      "login",
	Usage:     "log in to a server with a browser, once, for unattended runs afterwards",
	ArgsUsage: "NAME",
	Description: `The tokens are kept outside the repository. Other commands refresh them, and never open a browser.

Example:
  mcpdrift login vendor --url https://mcp.example.com/mcp
  mcpdrift login vendor --ci`,
	Flags: slices.Concat([]cli.Flag{
		switchFlag("ci", "make a login for CI, and hand it to the entry's login.save_command"),
		switchFlag("no-browser", "only print the address to open"),
		&cli.StringFlag{Name: "timeout", DefaultText: loginTimeout.String(), Usage: "give up after `TIME`"},
	}, addressFlags(), projectFlags()[:1]),
	Action: forOneServer(logIn),
}

var logoutCommand = &cli.Command{
	Name:      "logout",
	Usage:     "revoke a server's login, and remove it from this machine",
	ArgsUsage: "NAME",
	Description: `Example:
  mcpdrift logout vendor`,
	Flags: slices.Concat([]cli.Flag{
		switchFlag("ci", "end the login in the entry's login.secret, in place of this machine's"),
		&cli.StringFlag{Name: "timeout", DefaultText: mcp.DefaultTimeout.String(), Usage: "give up after `TIME`"},
	}, addressFlags(), projectFlags()[:1]),
	Action: forOneServer(func(c *cli.Context, p *server.Project, s *config.Server) (string, error) {
		return p.LogOut(c.Context, s, c.Bool("ci"))
	}),
}

// forOneServer makes an action of a job that ends in a sentence for the user.
func forOneServer(job func(*cli.Context, *server.Project, *config.Server) (string, error)) cli.ActionFunc {
	return func(c *cli.Context) error {
		if c.NArg() != 1 {
			return fmt.Errorf("name one server, as in: mcpdrift %s NAME", c.Command.Name)
		}
		project, entry, err := onlyServer(c)
		if err != nil {
			return err
		}
		result, err := job(c, project, entry)
		if err != nil {
			return err
		}
		fmt.Println(result)
		return nil
	}
}

func logIn(c *cli.Context, p *server.Project, s *config.Server) (string, error) {
	ctx, cancel := context.WithTimeout(c.Context, cmp.Or(p.Timeout, loginTimeout))
	defer cancel()
	visit := func(address string) {
		fmt.Printf("To log in to %s, open:\n\n  %s\n\n", s.Name, text.Line(address))
		fmt.Println("If the browser is on another machine, it ends at a page that does not load. Paste that address here.")
		if !c.Bool("no-browser") {
			browser.Open(address)
		}
	}
	return p.LogIn(ctx, s, server.LoginOptions{ForCI: c.Bool("ci"), Visit: visit, Pasted: os.Stdin})
}
