package diff_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/diff"
)

// entry writes a tool. A parameter is a name for an optional string, or else NAME=SCHEMA for a required one.
func entry(name, description string, parameters ...string) string {
	var properties, required []string
	for _, parameter := range parameters {
		name, schema, isRequired := strings.Cut(parameter, "=")
		if isRequired {
			required = append(required, "'"+name+"'")
		} else {
			schema = "{'type':'string'}"
		}
		properties = append(properties, fmt.Sprintf("'%s':%s", name, schema))
	}
	const format = `{'name':'%s','description':'%s','inputSchema':{'type':'object','properties':{%s},'required':[%s]}}`
	return fmt.Sprintf(format, name, description, strings.Join(properties, ","), strings.Join(required, ","))
}

func action(values ...string) string {
	return "action={'enum':['" + strings.Join(values, "','") + "']}"
}

func TestWhatBecameOfATool(t *testing.T) {
	const terms = " of the ledger; needs the scope ledger:write; a closed period refuses it"
	for _, c := range []struct {
		name     string
		old, new []string
		want     []string
	}{
		{
			"a proof comes before words",
			[]string{entry("update_entry", "Change an entry"+terms, "id", "amount", "note")},
			[]string{
				entry("patch_entry_fields", "Change fields in an entry"+terms, "id", "fields", "note"),
				entry("replace_entry", "Overwrite an entry whole", "id", "amount", "note"),
			},
			[]string{"update_entry → replace_entry"},
		},
		{
			"a proof alone names nothing",
			[]string{entry("get_entry", "Read an entry", "id")},
			[]string{entry("lock_period", "Stop all edits", "id")},
			[]string{"get_entry"},
		},
		{
			"two close candidates",
			[]string{entry("list_entries", "List entries"+terms, "period")},
			[]string{
				entry("list_entries_open", "List open entries"+terms, "period"),
				entry("list_entries_closed", "List closed entries"+terms, "period"),
			},
			[]string{"list_entries"},
		},
		{
			"tools merged into a new one",
			[]string{
				entry("create_entry", "Book an entry", "amount"),
				entry("update_entry", "Change an entry", "id", "amount"),
				entry("delete_entry", "Void an entry", "id"),
			},
			[]string{entry("entry_write", "Writes entries", action("create", "update"), "id", "amount")},
			[]string{
				`create_entry → entry_write with action: "create"`,
				"delete_entry",
				`update_entry → entry_write with action: "update"`,
			},
		},
		{
			"a merge that drops the parameters needs the whole name",
			[]string{entry("pane_new", "Open a pane", "url"), entry("pane_new_split", "Split a pane", "side")},
			[]string{entry("panes", "Panes", action("new", "close"), "index")},
			[]string{`pane_new → panes with action: "new"`, "pane_new_split"},
		},
		{
			"a tool merged into one that was there",
			[]string{entry("entries", "Entries", action("get"), "id"), entry("count_entries", "Count entries")},
			[]string{entry("entries", "Entries", action("get", "count"), "id")},
			[]string{`count_entries → entries with action: "count"`},
		},
		{
			"an operation that was there takes in only a tool of its name",
			[]string{
				entry("entry", "Entries", action("get", "list"), "id"),
				entry("get_entry", "Read an entry", "id"),
				entry("list_entry_notes", "List the notes of an entry", "id"),
			},
			[]string{entry("entry", "Entries", action("get", "list"), "id")},
			[]string{`get_entry → entry with action: "get"`, "list_entry_notes"},
		},
		{
			"values that only a description lists",
			[]string{entry("add_note", "Add a note", "id")},
			[]string{entry("note_write", "Notes", `method={'description':'One of:\n1. add - a note\n2. move - it'}`, "id")},
			[]string{`add_note → note_write with method: "add"`},
		},
		{
			"a merge comes before a kept description",
			[]string{entry("get_periods", "List the periods of a year", "year")},
			[]string{entry("periods", "List the periods of a year", action("list", "close"), "year")},
			[]string{`get_periods → periods with action: "list"`},
		},
		{
			"a tool with operations is renamed",
			[]string{entry("entry_list", "Works on entries", action("list", "get"), "id")},
			[]string{entry("entry_list_v2", "Works on all entries", action("list", "get"), "id")},
			[]string{"entry_list → entry_list_v2"},
		},
	} {
		list := func(tools []string) string { return "[" + strings.Join(tools, ",") + "]" }
		var got []string
		for _, change := range diff.Compare(parse(t, list(c.old)), parse(t, list(c.new)), diff.Options{}).Changes {
			switch {
			case change.Merge != nil:
				got = append(got, change.Item+" → "+change.Merge.String())
			case change.Kind == diff.ItemRenamed:
				got = append(got, fmt.Sprint(change.Item, " → ", change.New))
			case change.Kind == diff.ItemRemoved:
				got = append(got, change.Item)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q", c.name, got)
		}
	}
}

func TestASureRenameCountsThroughoutARelease(t *testing.T) {
	list := func(name, description string) string {
		const result = `{'name':'totals','outputSchema':{'type':'object','properties':{'%s':{'type':'integer'}}}}`
		parameter := fmt.Sprintf("%s={'type':'integer','description':'%s'}", name, description)
		return "[" + entry("book", "Book an entry", parameter) + "," + fmt.Sprintf(result, name) + "]"
	}
	for description, want := range map[string]diff.Kind{"The account.": diff.PropertyRenamed, "": diff.PropertyRemoved} {
		old := parse(t, list("gl", description))
		changes := diff.Compare(old, parse(t, list("account_no", description)), diff.Options{}).Changes
		i := slices.IndexFunc(changes, func(c diff.Change) bool { return c.Path == "/outputSchema/properties/gl" })
		if changes[i].Kind != want {
			t.Errorf("with the description %q, got %s", description, describe(changes[i]))
		}
	}
}
