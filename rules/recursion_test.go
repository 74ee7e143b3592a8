package rules

import (
	"fmt"
	"strings"
	"testing"
)

// Every operator of a filter may hold every other, in each of its two lists. Following
// all such paths never ends, so a comparison must meet each definition once.
func TestRecursiveFiltersEnd(t *testing.T) {
	filter := func(parameters, testFields string) string {
		const anyFilter = `{'anyOf':[{'$ref':'#/$defs/Test'},{'$ref':'#/$defs/And'},{'$ref':'#/$defs/Or'}]}`
		const operator = `{'type':'object','required':['terms'],'properties':{'op':{'type':'string','default':'OP'},` +
			`'terms':{'type':'array','items':` + anyFilter + `},'unless':{'type':'array','items':` + anyFilter + `}}}`
		return `{'inputSchema':{'type':'object','properties':{'filter':` + anyFilter + parameters + `},'$defs':{` +
			`'And':` + strings.Replace(operator, "OP", "and", 1) + `,'Or':` + strings.Replace(operator, "OP", "or", 1) +
			`,'Test':{'type':'object','properties':{'field':{'type':'string'}` + testFields + `}}}}}`
	}
	const limit = `,'limit':{'type':'integer','description':'How many.'}`
	runSteps(t, []step{
		{about: "the tool gains a parameter", old: filter("", ""), new: filter(limit, "")},
		{about: "the test gains a field", old: filter("", ""), new: filter("", limit)},
		{about: "the test loses a field", old: filter("", limit), new: filter("", ""), want: "parameter-removed"},
	})
}

// Seven open models have the same names, and each member is one of two of them.
func TestDenseRecursionOfLookAlikesIsDecided(t *testing.T) {
	const models = 7
	lookAlikes := func(side, typeInOne string) string {
		var definitions []string
		for i := range models {
			properties := `'x':{'type':'string'}`
			if i == 3 {
				properties = `'x':{'type':'` + typeInOne + `'}`
			}
			for j := range models {
				const member = `,'p%d':{'anyOf':[{'$ref':'#/$defs/M%[1]d'},{'$ref':'#/$defs/M%d'},{'type':'null'}]}`
				properties += fmt.Sprintf(member, j, (i*j+1)%models)
			}
			definitions = append(definitions, fmt.Sprintf(`'M%d':{'type':'object','properties':{%s}}`, i, properties))
		}
		const tool = `{'%s':{'type':'object','properties':{'v':{'$ref':'#/$defs/M0'}},'$defs':{%s}}}`
		return fmt.Sprintf(tool, side, strings.Join(definitions, ","))
	}
	runSteps(t, []step{
		{about: "a wider input", old: lookAlikes("inputSchema", "integer"), new: lookAlikes("inputSchema", "number")},
		{about: "a narrower result", old: lookAlikes("outputSchema", "number"), new: lookAlikes("outputSchema", "integer")},
	})
	if !fails(check(t, lookAlikes("inputSchema", "number"), lookAlikes("inputSchema", "integer"), Policy{})) {
		t.Error("a narrower input passes")
	}
}
