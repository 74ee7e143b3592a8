package rules

import "fmt"

// projectRules are about a project's servers as a set.
var projectRules = []Rule{ToolNameShared, TotalLimit, ServerSkipped, ServerRemoved}

// ToolNameShared is raised by the lint command, for a name that several of its servers have.
var ToolNameShared = Rule{
	ID:       "tool-name-shared",
	Severity: Warning,
	Summary: "Another server has a tool of the same name. A client that adds no prefix refuses the pair or drops " +
		"one, and a model may pick the wrong one. Only `lint` over several servers reports it.",
	Example: "`github` and `gitlab` both list `create_issue`.",
	Fix:     "Hide one of them in the client. If the servers are never used together, waive the rule.",
	impact:  Impact{Global: true},
}

// TotalLimit is the rule of PastTotals.
var TotalLimit = Rule{
	ID:       "total-limit",
	Severity: Warning,
	Summary: "The servers' tools, or their tokens, are together past a client's limit. " +
		"Only `lint` over several servers reports it.",
	Example: "Three servers list 140 tools, and VS Code takes 128.",
	Fix:     "Hide the tools that you do not use. If the servers are never used together, waive the rule.",
}

// ServerSkipped is raised by the check command, for an entry with skip.
var ServerSkipped = Rule{
	ID:       "server-skipped",
	Severity: Info,
	Summary:  "A server was not checked, because its entry has `skip` or its client has it disabled.",
	Example:  "`skip: runs only in the desktop app`.",
	Fix:      "Check it by name where it can be reached, or remove `skip`.",
}

// mostTokens is the size of all tools past which Claude Code's /doctor warns.
const mostTokens = 25_000

// PastTotals returns a finding for each limit that several servers, with so many tools and tokens in all, are past.
func PastTotals(tools, tokens int) []Finding {
	var findings []Finding
	for _, l := range softLimits {
		if l.total != nil && l.total.of == "tools" && tools > l.total.most {
			message := fmt.Sprintf("the servers list %d tools in all: %s", tools, l.message())
			findings = append(findings, TotalLimit.Finding("", "", message, l.id))
		}
	}
	if tokens > mostTokens {
		const format = "the servers' tools cost about %d tokens in all: Claude Code warns past %d"
		findings = append(findings, TotalLimit.Finding("", "", fmt.Sprintf(format, tokens, mostTokens), "tokens"))
	}
	return findings
}
