package secret

import (
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// ordinaryWords are the commands, routes and values that servers commonly take. The list is closed,
// so a word that it lacks costs a variable, and never a leak. It must have no word that people also
// pick as a password, such as admin, test, root, guest, demo or a database's name.
var ordinaryWords = strings.Fields(`
	stdio http https sse streamable stream streaming tcp rpc grpc websocket json yaml xml text markdown csv html table utf
	trace debug verbose info notice warn warning error fatal critical quiet silent
	production prod development dev staging stable unstable preview beta latest local localhost remote global
	read readonly write only full all any auto minimal basic strict safe restricted unrestricted enable enabled disable
	disabled always never true false headless isolated experimental core stateless
	run serve server start stop launch exec connect proxy gateway bridge watch build init print get show list auth login token bearer
	mcp api apis rest graphql repos issues messages events docs data bind volume src dist bin lib main index tool tools config prompts resources search
	stdin stdout stderr null jar help import curl echo cat authorization`)

// isOrdinary reports whether s is made of ordinaryWords, and of what is too short to be a secret.
// A flag may also have the words that name settings.
func isOrdinary(s string) bool {
	isOther := func(word string) bool {
		namesSetting := strings.HasPrefix(s, "-") && (slices.Contains(nameWords, word) || slices.Contains(propertyWords, word))
		return len(word) >= shortestSecret && !slices.Contains(ordinaryWords, word) && !namesSetting
	}
	words := text.Words(s)
	const mostWords = 3
	return len(words) <= mostWords && !slices.ContainsFunc(words, isOther)
}

// selfEvident matches the words whose form says what they are.
var selfEvident = text.LazyRegexp(
	`^(?:--\pL[\w.-]*|-\pL{1,3})$`,  // a flag; a longer one with one dash may be -pPASSWORD
	`^-[a-oq-z][a-z]*(?:-[a-z]+)+$`, // a flag of several words, as Go programs take them
	`^@[\w.-]+/[\w.-]+$`,            // a package in a scope
	`^v\d+(?:alpha|beta)?\d*$`,      // the version of an API
	// A file or a host, by its ending.
	`^[^ ]+\.(?:[a-z]{2}|mjs|cjs|mts|jar|dll|exe|php|jsonc?|ya?ml|toml|ini|conf|xml|env|txt|csv|log|sql|sqlite3?|duckdb|`+
		`sock|pem|git|csproj|html|com|org|net|dev|app|cloud|local|internal|example)$`,
)
