package smoke

import (
	"cmp"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
	"github.com/mcpdrift/mcpdrift/rules"
)

// untestable judges a reply that says nothing of the tool itself, such as a rate
// limit. For any other reply it makes no judgement.
func (r *runner) untestable(a call.Action, reply call.Reply) judgement {
	switch {
	case reply.Skipped != "" && r.whyStopped() != "":
		return skip("run again", r.whyStopped())
	case reply.Skipped != "":
		return r.skipUnsent(a, reply.Skipped)
	case reply.Fault == fault.Malformed: // the output step has the finding
		return unsure("run again once the result fits its schema", "the result was withheld: %s", r.quote(reply.Text))
	case reply.Fault.Is(fault.Interactive, fault.SessionExpired):
		return unsure("try it in a real client", "%s: %s", reply.Fault, r.quote(reply.Text))
	case !notPermitted(reply):
		return judgement{}
	}
	j := fail(rules.SmokeNotPermitted, layerPermission, "not tested (%s): %s", reply.Fault, r.quote(reply.Text))
	j.status = inconclusive
	if reply.Fault == fault.Limited {
		j.next = "run again later, or with a key that has a higher limit"
	} else if reply.Scopes != nil {
		j.next = cmp.Or(r.gate.Live.Session.ScopeAdvice(reply.Scopes), "use a key with the scope "+text.List(reply.Scopes, 5))
	}
	return j
}

func notPermitted(reply call.Reply) bool {
	return reply.Fault.Is(fault.Limited, fault.Denied, fault.Unauthenticated)
}

// skipUnsent skips a call that was not sent, and says what would let it be.
func (r *runner) skipUnsent(a call.Action, why string) judgement {
	j := skip("run without --dry-run", why)
	j.isDryRun = r.options.DryRun
	j.needsAllow = a.Class != call.Safe
	switch {
	case a.Class == call.Safe:
	case a.Class == call.Never:
		j.next = ""
	case a.Read:
		j.next = "list it under safe_actions, or pass "
	default:
		j.next = "confirm it on a terminal, or pass "
	}
	return j
}

// judgeFailure judges a call that should have succeeded, and did not.
// byUser says whether its arguments came from the smoke_test block.
func (r *runner) judgeFailure(a call.Action, reply call.Reply, byUser bool) judgement {
	if j := r.untestable(a, reply); j.made() {
		return j
	}
	said := r.quote(reply.Text)
	unclear := whyUnclear(reply)
	// If nobody named a record, what is not found is an endpoint.
	endpointGone := reply.Fault == fault.NotFound && !byUser && unclear == ""
	switch {
	case reply.Fault == fault.TimedOut:
		return fail(rules.SmokeCallFailed, layerServer, "no answer in time").
			withNext("fix the server or, if it is only slow, raise call_timeout")
	case reply.Fault.Is(fault.Closed, fault.Crashed):
		return fail(rules.SmokeCallFailed, layerServer, "the call ended in %s: %s", unclear, said)
	case reply.Fault == fault.Upstream || endpointGone:
		return fail(rules.SmokeCallFailed, layerUpstream, "the service behind the tool failed: %s", said).
			withNext("run again; if it stays, see whether that service has moved or changed")
	case unclear != "":
		return fail(rules.SmokeErrorUnclear, layerServer, "the error is %s: %s", unclear, said)
	case byUser && reply.Fault.Is(fault.NotFound, fault.Invalid):
		return fail(rules.SmokeCallFailed, layerDescription, "our arguments were refused: %s", said).
			withNext("correct the arguments in smoke_test")
	}
	return fail(rules.SmokeCallFailed, layerServer, "the call failed: %s", said)
}

// withErrorFlag returns a success that reads as an error as that error, and any other reply as it is.
func withErrorFlag(reply call.Reply) call.Reply {
	if reply.ReadsAsError() {
		return reply.AsError()
	}
	return reply
}

// The text may be inside a JSON string, so these also take escaped quotes, tabs and line breaks.
var (
	stackTrace = text.LazyRegexp(
		`Traceback \(most recent call last\)`, `File \\?".+\\?", line \d+, in `, // Python
		`goroutine \d+ \[`, `(?m)(?:^\t|\\t)\S+\.go:\d+`, // Go
		`(?m)(?:^|\\n)\s+at .*(?::\d+:\d+|\.(?:java|kt|scala):\d+|:line \d+)`, // JavaScript, the JVM, .NET
		`\.rb:\d+:in `,                      // Ruby
		`(?m)(?:^|\\n)#\d+ \S+\.php\(\d+\)`, // PHP
		`panicked at `,                      // Rust
	)
	rawPage = text.LazyRegexp(
		`(?i)<!doctype html|<html[ >]|<(?:head|body|h1|title)>|<\?xml `,
		`(?i)\bHTTP/[12](?:\.\d)? \d{3}\b.*\r?\n[\w-]+: `, // a status line, then a header
	)
	rawBody = text.LazyRegexp(
		// A member that only an API's own error has.
		`(?i)"(?:request_?id|x-request-id|trace_?id|fbtrace_id|correlation_?id|documentation_url|doc_url|headers)\\?"\s*:`,
		// An HTTP status, then its body.
		`(?i)(?:^|(?:http|status|code|error|returned|responded|failed|with)\W{1,4})`+
			`[45]\d\d\b[^{\[]{0,40}\{\s*\\?"\w+\\?"\s*:`,
	)
	sdkPrefix = text.LazyRegexp(`^(?:MCP error -?\d+: )*`)
)

// whyUnclear says what an error is, if it is of no use to an agent; "" if it is clear.
func whyUnclear(reply call.Reply) string {
	const readLimit = 1 << 14
	said := sdkPrefix().ReplaceAllString(reply.Text[:min(len(reply.Text), readLimit)], "")
	// An error's data is meant for programs, so JSON there is in order.
	message := strings.TrimSuffix(said, reply.ErrorData)
	switch {
	case reply.Fault == fault.Closed:
		return "a lost connection"
	case stackTrace().MatchString(said):
		return "a stack trace"
	case !reply.FromHTTP && (rawPage().MatchString(said) || rawBody().MatchString(message)):
		return "a raw upstream body"
	case reply.Fault == fault.Crashed:
		return "an internal error"
	case strings.TrimSpace(said) == "":
		return "an error with no message"
	}
	return ""
}

// isClear reports whether an error is of use to an agent.
func isClear(reply call.Reply) bool { return whyUnclear(reply) == "" }
