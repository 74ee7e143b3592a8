package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/mcpdrift/mcpdrift/rules"
)

var rulesCommand = &cli.Command{
	Name:      "rules",
	Usage:     "list the rules, or explain one",
	ArgsUsage: "[ID]",
	Description: `Example:
  mcpdrift rules
  mcpdrift rules input-enum-narrowed`,
	Flags:  []cli.Flag{formatFlag([]string{"text", "json"})},
	Action: listRules,
}

func listRules(c *cli.Context) error {
	if err := checkFormat(c.String("format"), []string{"text", "json"}); err != nil {
		return err
	}
	all := rules.All()
	if c.NArg() > 1 {
		return errors.New("rules takes one id at most")
	}
	if id := c.Args().First(); id != "" {
		r, ok := rules.Lookup(id)
		if !ok {
			return fmt.Errorf("there is no rule %q; mcpdrift rules lists them", id)
		}
		all = []rules.Rule{r}
	}
	if c.String("format") == "json" {
		e := json.NewEncoder(os.Stdout)
		e.SetIndent("", "  ")
		return e.Encode(struct {
			FormatVersion int          `json:"formatVersion"`
			Rules         []rules.Rule `json:"rules"`
		}{1, all})
	}
	if r := all[0]; c.NArg() == 1 {
		_, err := fmt.Printf("%s (%s)\n\n%s\n\nExample: %s\nWhat to do: %s\n", r.ID, r.Severity, r.Summary, r.Example, r.Fix)
		return err
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, r := range all {
		sentence, _, _ := strings.Cut(r.Summary, ". ")
		fmt.Fprintf(w, "%s\t%s\t%s\n", r.ID, r.Severity, strings.TrimSuffix(sentence, "."))
	}
	return w.Flush()
}
