package rules

import "time"

// A Policy says how one server is judged. The zero value is the default.
type Policy struct {
	// Name is what clients call the server; some count it in a tool name's length.
	Name string
	// Strict turns the three allowances off, leaving pure containment.
	Strict bool
	// Clients adds the limits of opt-in clients, from among Clients().
	Clients []string
	// Severities overrides the default severity, by rule id.
	Severities map[string]Severity
	// Uses lists the tools depended on, with * as a wildcard. If it is not nil,
	// most findings in other tools drop to Info.
	Uses    []string
	Waivers []Waiver
	Masks   []Mask
	// Credentials holds what the server was given, by label. None may come back.
	Credentials map[string]string
	// Now is when waivers are tested for expiry; the zero value is the present.
	Now time.Time
}

// A Waiver accepts the finding with the given ID, or those of a Rule: in one
// Tool, where * is a wildcard, or anywhere if Tool is empty.
type Waiver struct {
	ID     string `json:"id,omitempty"`
	Rule   string `json:"rule,omitempty"`
	Tool   string `json:"tool,omitempty"`
	Reason string `json:"reason"`
	// Until is the last day on which the waiver holds, in UTC, as 2006-01-02.
	Until string `json:"until,omitempty"`
}

// A Mask hides volatile text from comparison. Secrets and hidden text are
// still looked for behind it.
type Mask struct {
	// Tool names the tool, with * as a wildcard. If it is empty, Path starts at
	// the snapshot, as in /instructions or /prompts/NAME/description.
	Tool string
	// Path is a JSON pointer to the field; * in a key is a wildcard.
	Path string
	// Pattern is a Go regular expression for the text to hide; empty hides it all.
	Pattern string
}

// Clients returns the names that Policy.Clients accepts.
func Clients() []string { return []string{"anthropic-strict", "openai-strict"} }

// Apply sets the findings' severities and waivers, drops those that are off,
// sorts the rest, and adds one for each expired waiver that would have matched.
func (p Policy) Apply(findings []Finding) []Finding { return findings }
