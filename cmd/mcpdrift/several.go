package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/mcpdrift/mcpdrift/internal/call"
)

// perServerFlags are those of smoke and replay whose values are about one server.
var perServerFlags = []string{"against", "alias", "allow", "surface"}

// serverFlags holds the values that perServerFlags have for one server.
type serverFlags map[string][]string

// one returns the value of a flag that takes one, or "".
func (f serverFlags) one(flag string) string {
	values := f[flag]
	if len(values) == 0 {
		return ""
	}
	return values[0]
}

// flagsByServer shares the values of perServerFlags out. With several servers each is written
// NAME=VALUE, so that leave to call one server's tool is never leave to call another's.
func flagsByServer(c *cli.Context, names []string) (map[string]serverFlags, error) {
	byServer := map[string]serverFlags{}
	for _, name := range names {
		byServer[name] = serverFlags{}
	}
	for _, flag := range perServerFlags {
		for _, given := range c.StringSlice(flag) {
			name := names[0]
			value := given
			if len(names) > 1 {
				name, value, _ = strings.Cut(given, "=")
				if value == "" || !slices.Contains(names, name) {
					return nil, fmt.Errorf("with several servers, --%s must name one of them, as in: --%[1]s %s=VALUE",
						flag, names[0])
				}
			}
			if flag == "surface" && value == "" {
				return nil, errors.New("--surface is empty; give it the path of an api-surface.yaml")
			}
			if len(byServer[name][flag]) > 0 && (flag == "surface" || flag == "against") {
				return nil, fmt.Errorf("--%s is given twice for %s, and takes one value; leave one out", flag, name)
			}
			byServer[name][flag] = append(byServer[name][flag], value)
		}
	}
	return byServer, nil
}

// asWords returns the flags as they are written for that server alone.
func (f serverFlags) asWords() []string {
	var words []string
	for _, flag := range perServerFlags {
		for _, value := range f[flag] {
			words = append(words, "--"+flag, value)
		}
	}
	return words
}

// valuesFlag returns a flag that may be repeated.
func valuesFlag(name, usage string) *cli.StringSliceFlag {
	return &cli.StringSliceFlag{Name: name, Usage: usage, KeepSpace: true}
}

// consentFor has a question name the server that it is about, if it is one of several.
func consentFor(name string, consent call.Consent, several bool) call.Consent {
	if ask := consent.Ask; ask != nil && several {
		consent.Ask = func(ctx context.Context, question string) bool { return ask(ctx, name+": "+question) }
	}
	return consent
}
