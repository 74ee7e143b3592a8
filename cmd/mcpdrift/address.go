package main

import (
	"errors"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/server"
)

// addressFlags make a command take a server's address, which may be its own command after --.
func addressFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "url", Usage: "reach the server at `URL`; a command after -- is started to serve it"},
		&cli.StringSliceFlag{
			Name: "header", Aliases: []string{"H"}, KeepSpace: true,
			Usage: "send `'NAME: VALUE'` with each request; ${VAR} is expanded",
		},
		envFlag(),
		&cli.StringSliceFlag{Name: serverWordFlag, KeepSpace: true, Hidden: true},
	}
}

func envFlag() cli.Flag {
	return &cli.StringSliceFlag{
		Name: "env", Aliases: []string{"e"}, KeepSpace: true,
		Usage: "give the server's command `NAME=VALUE`, or with NAME alone, that variable of yours",
	}
}

// address returns what the command line says of a server's address, or nil if it says nothing.
func address(c *cli.Context) (*config.Address, error) {
	headers, err := parseHeaders(c.StringSlice("header"))
	if err != nil {
		return nil, err
	}
	a := &config.Address{URL: c.String("url"), Headers: headers, Env: parseEnv(c.StringSlice("env"))}
	words := serverCommand(c)
	switch {
	case len(words) > 0:
		a.Command = words[0]
		a.Args = words[1:]
	case a.URL == "" && a.Headers == nil && (a.Env == nil || readsRelease(c)):
		return nil, nil
	}
	return a, nil
}

func parseHeaders(headers []string) (map[string]string, error) {
	if len(headers) == 0 {
		return nil, nil
	}
	values := map[string]string{}
	for _, header := range headers {
		name, value, ok := strings.Cut(header, ":")
		if !ok {
			return nil, errors.New("write each --header as 'NAME: VALUE'")
		}
		values[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return values, nil
}

func parseEnv(settings []string) map[string]string {
	if len(settings) == 0 {
		return nil
	}
	values := map[string]string{}
	for _, setting := range settings {
		name, value, ok := strings.Cut(setting, "=")
		if !ok {
			value = "${" + name + "}"
		}
		values[name] = value
	}
	return values
}

// selection returns the named servers, with any address and shard that the command line gives.
func selection(c *cli.Context, names []string) (server.Selection, error) {
	a, err := address(c)
	if err != nil {
		return server.Selection{}, err
	}
	chosen := server.Selection{Command: c.Command.Name, Names: names, Address: a}
	if c.IsSet("shard") {
		chosen.Shard, err = server.ParseShard(c.String("shard"))
	}
	return chosen, err
}

// selected returns the servers of the command line's [selection].
func selected(c *cli.Context, p *server.Project, names []string) ([]*config.Server, error) {
	chosen, err := selection(c, names)
	if err != nil {
		return nil, err
	}
	return p.Select(chosen)
}

// onlyServer returns the project, and the server that the command's one argument names.
func onlyServer(c *cli.Context) (*server.Project, *config.Server, error) {
	project, err := newProject(c)
	if err != nil {
		return nil, nil, err
	}
	servers, err := selected(c, project, c.Args().Slice())
	if err != nil {
		return nil, nil, err
	}
	return project, servers[0], nil
}
