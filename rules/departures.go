package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

var protocolRefused = Rule{
	ID:       "protocol-refused",
	Severity: Breaking,
	Summary: "The client of an official SDK refuses something around the lists, and so loads nothing: " +
		"in the opening, in a page's envelope, or in how a reply is framed. Or one protocol era lacks tools.",
	Example: "`tools/list` has `\"nextCursor\": null`, or a 2026-07-28 list has no `ttlMs`.",
	Fix:     "Correct what the finding names. Leave a field out in place of `null`, and write `{}` in place of `[]`.",
	impact:  Impact{Global: true},
	survey: func(s *survey) {
		s.reportDepartures(func(d contract.Departure) bool { return isRefused(d) && !isStrayOutput(d) })
	},
}

var stdoutStray = Rule{
	ID:       "stdout-stray",
	Severity: Breaking,
	Summary: "A server on stdio wrote something other than a message to stdout. " +
		"The Go SDK's client drops the connection at the first such line.",
	Example: "The server prints `Listening on stdio` as it starts.",
	Fix:     "Write banners and logs to stderr.",
	impact:  Impact{Global: true},
	survey: func(s *survey) {
		if i := slices.IndexFunc(s.snapshot.Departures, isStrayOutput); i >= 0 {
			s.report(headList, "", "/stdout", "the Go SDK refuses a line on stdout that is not a message")
			if sample := s.snapshot.Departures[i].Sample; sample != "" {
				s.found[len(s.found)-1].Detail = "The first is: " + sample
			}
		}
	},
}

var protocolDeparture = Rule{
	ID:       "protocol-departure",
	Severity: Warning,
	Summary: "Something around the lists is against the specification. " +
		"The clients of the TypeScript, Python and Go SDKs read past it, and others may not.",
	Example: "`notifications/initialized` is answered with 200, and not 202.",
	Fix:     "Correct what the finding names.",
	survey:  func(s *survey) { s.reportDepartures(func(d contract.Departure) bool { return !isRefused(d) }) },
}

func isStrayOutput(d contract.Departure) bool {
	return d.Field == contract.InStdout && d.Found == contract.FoundStrayText
}

func isRefused(d contract.Departure) bool { return refuserOf(d) != noClient }

func (s *survey) reportDepartures(chosen func(contract.Departure) bool) {
	for _, d := range s.snapshot.Departures {
		if !chosen(d) {
			continue
		}
		message := describeDeparture(d)
		if client := refuserOf(d); client != noClient && client != unnamedClient {
			message += ", which " + client + " refuses"
		}
		message += " (" + string(d.Era) + " era)"
		s.report(headList, "", "/"+contract.DeparturesKey, message, string(d.Era), d.Method, d.Field, d.Found)
		s.found[len(s.found)-1].Detail = d.Sample
	}
}

// describeDeparture words what the server did.
func describeDeparture(d contract.Departure) string {
	reply := "a reply"
	if d.Method != "" {
		reply = "the reply to " + d.Method
	}
	field := strings.ReplaceAll(strings.TrimPrefix(strings.TrimPrefix(d.Field, "/result/"), "/"), "~1", "/")
	switch {
	case d.Found == contract.FoundUnlisted && field == contract.ToolsKey:
		return "lists none of its tools"
	case d.Found == contract.FoundUnlisted:
		return "does not list the tool " + shown(strings.TrimPrefix(field, "tools/"))
	case d.Field == contract.InStatus:
		return reply + " has the HTTP status " + d.Found
	case d.Field == contract.InReply:
		return d.Method + " " + failuresToReply[d.Found]
	case carriers[d.Field] != "":
		return fmt.Sprintf("%s comes with %s %s", reply, faultsOfText[d.Found], carriers[d.Field])
	case d.Found == contract.FoundExtra:
		return reply + " has a member that JSON-RPC does not allow there"
	case d.Found == contract.FoundEmptyAtEnd:
		return reply + " ends its list with an empty " + field
	case d.Found == contract.FoundNothing:
		return reply + " has no " + field
	case d.Found == contract.FoundWrongValue:
		return reply + " has a wrong value for " + field
	}
	return fmt.Sprintf("%s has %s for %s", reply, withArticle(d.Found), field)
}

func withArticle(jsonType string) string {
	switch jsonType {
	case "null":
		return jsonType
	case "array", "object", "integer", contract.FoundEmpty:
		return "an " + jsonType
	}
	return "a " + jsonType
}

var carriers = map[string]string{
	contract.InStdout: "on stdout",
	contract.InBody:   "in the HTTP body",
	contract.InEvent:  "in the event stream",
}

var failuresToReply = map[string]string{
	contract.FoundNothing:  "gets no reply",
	contract.FoundHangUp:   "makes the server hang up",
	contract.FoundExit:     "makes the server exit",
	contract.FoundError:    "fails",
	contract.FoundNoMethod: "is declared, and gets \"method not found\"",
}

var faultsOfText = map[string]string{
	contract.FoundMark:          "a byte order mark",
	contract.FoundUTF16:         "UTF-16",
	contract.FoundInvalidUTF8:   "bytes that are not UTF-8",
	contract.FoundLoneSurrogate: "half of a surrogate pair",
	contract.FoundBatch:         "an array around it",
	contract.FoundStrayText:     "text that is not a message",
	contract.FoundPrefix:        "other text on the same line",
	contract.FoundNoID:          "an error that has no id",
	contract.FoundUnasked:       "another reply, to no request,",
	contract.FoundStringID:      "a number's id as a string",
	contract.FoundFractionID:    "an id such as 1.0",
	contract.FoundPadding:       "a space after it",
	contract.FoundUnfinished:    "no blank line at the end",
	contract.FoundLongLine:      "a line of over 10 MiB",
}

// The clients that a finding can name.
const (
	typeScriptSDK  = "the TypeScript SDK"
	typeScriptSDK2 = "the TypeScript SDK 2"
	pythonSDK      = "the Python SDK"
	goSDK          = "the Go SDK"
	unnamedClient  = "some client" // every one goes without, or which one does is not known
	noClient       = ""
)

// A refusal names a client that refuses some departures. Its other fields are patterns for
// those of a departure, with * for any text. One that is left out matches all.
type refusal struct {
	era            contract.Era
	method         string
	fields, founds []string
	client         string
}

// refuserOf returns a client that refuses a departure, or noClient.
func refuserOf(d contract.Departure) string {
	matches := func(patterns []string, value string) bool {
		isMatch := func(pattern string) bool { return text.Glob(pattern, value) }
		return patterns == nil || slices.ContainsFunc(patterns, isMatch)
	}
	for _, r := range refusals {
		if cmp.Or(r.era, d.Era) == d.Era && cmp.Or(r.method, d.Method) == d.Method &&
			matches(r.fields, d.Field) && matches(r.founds, d.Found) {
			return r.client
		}
	}
	return typeScriptSDK
}

func oneOf(patterns ...string) []string { return patterns }

const (
	handshake = contract.Handshake
	stateless = contract.Stateless
	discover  = "server/discover"
)

var (
	onStdout  = oneOf(contract.InStdout)
	inBody    = oneOf(contract.InBody)
	inEvent   = oneOf(contract.InEvent)
	inStatus  = oneOf(contract.InStatus)
	cacheHint = oneOf("/result/ttlMs", "/result/cacheScope", "/result/resultType")
)

// refusals holds the exceptions to the rule that the TypeScript SDK, which is the strictest, refuses a
// departure. The first that matches counts. The reach test of package live holds them against the clients.
var refusals = []refusal{
	{founds: oneOf(contract.FoundUnlisted, contract.FoundError), client: unnamedClient},

	// What carries a reply.
	{fields: inStatus, founds: oneOf("201"), client: noClient},
	{fields: inEvent, founds: oneOf(contract.FoundMark, contract.FoundInvalidUTF8), client: noClient},
	{fields: onStdout, founds: oneOf(contract.FoundUnasked), client: noClient},
	{fields: onStdout, client: goSDK, founds: oneOf(contract.FoundStrayText, contract.FoundPrefix,
		contract.FoundMark, contract.FoundNoID, contract.FoundPadding, contract.FoundStringID)},

	// How a server of the handshake era turns the probe down. Only clients of both eras send it.
	{era: handshake, method: discover, founds: oneOf(contract.FoundNothing, contract.FoundExit),
		fields: oneOf(contract.InReply), client: goSDK},
	{era: handshake, method: discover, fields: inBody, founds: oneOf(contract.FoundStringID), client: goSDK},
	{era: handshake, method: discover, fields: inEvent, founds: oneOf(contract.FoundNoID), client: unnamedClient},
	{era: handshake, method: discover, founds: oneOf(contract.FoundBatch),
		fields: oneOf(contract.InStdout, contract.InEvent), client: typeScriptSDK2},
	{era: handshake, method: discover, client: noClient, founds: oneOf(contract.FoundStringID, contract.FoundFractionID,
		contract.FoundBatch, contract.FoundMark, contract.FoundStrayText, contract.FoundUnasked)},
	{era: handshake, method: discover, fields: oneOf("/result/supportedVersions*"), client: noClient},
	{era: handshake, method: discover, client: typeScriptSDK2},

	{founds: oneOf(contract.FoundStringID, contract.FoundStrayText), client: goSDK},
	{fields: inBody, founds: oneOf(contract.FoundBatch, contract.FoundMark), client: goSDK},
	{era: handshake, fields: oneOf(contract.InSessionID), client: goSDK},
	{era: handshake, founds: onlyPythonMinds, client: pythonSDK},
	{era: stateless, founds: onlyPythonMinds, client: noClient},
	{method: "notifications/initialized", founds: oneOf("2*"), client: noClient},

	// What a result says.
	{era: handshake, founds: oneOf("array"), client: typeScriptSDK2, fields: oneOf("/result/capabilities/logging",
		"/result/capabilities/completions", "/result/capabilities/ex*/*", "/result/capabilities/tasks/*")},
	{era: handshake, fields: oneOf("/result/capabilities/tools"), founds: oneOf(contract.FoundNothing),
		client: typeScriptSDK2},
	{era: handshake, fields: cacheHint, founds: oneOf("null"), client: noClient},
	{era: handshake, fields: cacheHint, client: goSDK},
	{era: stateless, fields: oneOf("/result/_meta/*serverInfo*"), client: noClient},
	{method: discover, fields: cacheHint, founds: oneOf(contract.FoundNothing, contract.FoundWrongValue, "null"),
		client: noClient},
	{method: discover, fields: cacheHint, client: goSDK},
	{fields: oneOf("/result/ttlMs"), founds: oneOf("number"), client: goSDK},
	{founds: oneOf(contract.FoundEmpty), client: goSDK}, // as a cursor
	{founds: oneOf(contract.FoundEmptyAtEnd), client: noClient},
	{era: stateless, client: typeScriptSDK2},
}

// onlyPythonMinds holds what only the Python SDK refuses, which speaks only the handshake era.
var onlyPythonMinds = oneOf(
	contract.FoundInvalidUTF8, contract.FoundLoneSurrogate, contract.FoundFractionID, contract.FoundUnasked,
)
