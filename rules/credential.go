package rules

import (
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/contract/tool"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/schema"
	"github.com/mcpdrift/mcpdrift/internal/secret"
)

// passwordFormat marks a parameter as a credential, whatever its name.
const passwordFormat = "password"

// valueKeywords are those through which a schema gives values of its own.
var valueKeywords = []string{"default", "const", "enum", "examples", "example"}

// credentialValues yields the real-looking values that a tool's schemas give to
// their credential parameters, each with its path in the tool.
func credentialValues(item contract.Item, yield func(path, value string)) {
	t := tool.New(item)
	for _, side := range tool.Sides() {
		if t.Schema(side) == nil {
			continue
		}
		for _, parent := range t.Schema(side).Partial().Nodes {
			for name, property := range parent.Properties {
				parameterValues(name, property, func(path, value string) { yield(side.Pointer()+path, value) })
			}
		}
	}
}

// parameterValues is credentialValues for one parameter. Its paths start at the schema.
func parameterValues(name string, property *schema.Node, yield func(path, value string)) {
	named := secret.IsCredentialName(name)
	isPassword := property.Raw["format"] == passwordFormat || named && strings.Contains(strings.ToLower(name), "pass")
	if !named && !isPassword {
		return
	}
	for _, n := range property.Reach() {
		if strings.HasPrefix(strings.TrimPrefix(n.Path, property.Path), "/properties") {
			continue // another parameter, which is judged by its own name
		}
		for _, keyword := range valueKeywords {
			// People choose passwords, so as a default one need not look generated.
			mayBeChosen := isPassword && keyword == "default"
			jsonv.Strings(n.Raw[keyword], func(keys []string, value string, isKey bool) {
				isReal := secret.IsExposed(name, value) || isPassword && secret.LooksGenerated(value)
				if !isKey && (isReal || mayBeChosen && secret.LooksLikePassword(value)) {
					yield(n.Path+"/"+keyword+jsonv.Pointer(keys...), value)
				}
			})
		}
	}
}
