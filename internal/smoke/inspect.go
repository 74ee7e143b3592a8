package smoke

import (
	"cmp"
	"strings"

	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/call"
	"github.com/mcpdrift/mcpdrift/internal/call/fault"
	"github.com/mcpdrift/mcpdrift/internal/secret"
	"github.com/mcpdrift/mcpdrift/rules"
)

const defaultTokenBudget = 10_000

// inspect looks over a reply, whichever check it belongs to.
func (r *runner) inspect(a call.Action, args map[string]any, reply call.Reply) {
	r.noteLimits(a, reply)
	// That an error holds no secret says little of the results, so it earns no pass.
	if j := r.judgeSecrets(a, args, reply); j.status != passed || reply.Succeeded() {
		r.noteWorst(a, checkSecrets, j)
	}
	if reply.Fault == fault.Malformed {
		said := r.quote(reply.Text)
		j := fail(rules.SmokeResultInvalid, layerServer, "the server's own check refuses its result: %s", said)
		r.noteWorst(a, checkOutput, j)
	}
	if !reply.Succeeded() {
		return
	}
	if structured, _ := reply.Structured(); structured == nil && reply.ReadsAsError() {
		return // the check that sent it judges that
	}
	r.answered = append(r.answered, a)
	r.noteWorst(a, checkOutput, r.judgeOutput(a.Tool, reply))
	if !r.asksForMost {
		r.measure(a, reply)
	}
	if r.sampledAs != nil {
		r.results.Add(a.Tool.Live, r.sampledAs, reply.Sample())
	}
}

// noteLimits keeps what a reply says of rate limits, scopes and credentials.
func (r *runner) noteLimits(a call.Action, reply call.Reply) {
	gaveUp := reply.Fault == fault.Limited
	if len(reply.Waits) > 0 || gaveUp {
		limit := rateLimit{Action: r.mask(a.Name), Retries: len(reply.Waits), GaveUp: gaveUp}
		for _, pause := range reply.Waits {
			limit.WaitedMs += pause.Milliseconds()
		}
		r.outcome.RateLimits = append(r.outcome.RateLimits, limit)
	}
	for _, scope := range reply.Scopes {
		r.scopes[r.mask(scope)] = r.mask(a.Name)
	}
	if reply.Fault == fault.Unauthenticated {
		r.credentialError = r.quote(reply.Text)
	}
}

// measure keeps the size of each action's largest result, and holds it to the budget.
func (r *runner) measure(a call.Action, reply call.Reply) {
	// A client gives a model the text or the structure, not both.
	size := len(reply.Text)
	if structured, ok := reply.Structured(); ok {
		size = max(size, jsonv.Size(structured))
	}
	tokens := text.Tokens(size)
	r.outcome.addSize(r.mask(a.Name), tokens)
	budget := cmp.Or(int(r.block.TokenBudget), defaultTokenBudget)
	if tokens > budget {
		j := fail(rules.SmokeResultLarge, layerServer, "a result is about %d tokens, over the budget of %d", tokens, budget)
		r.noteWorst(a, checkSize, j.withNext("return less by default, or raise token_budget"))
	}
}

// judgeSecrets looks for credentials in a reply. What the call itself sent may come back.
func (r *runner) judgeSecrets(a call.Action, args map[string]any, reply call.Reply) judgement {
	leak := func(kind string) judgement {
		return fail(rules.SmokeSecretReturned, layerServer, "the reply holds a secret (%s)", kind).
			withNext("revoke the credential, and keep it out of results and errors")
	}
	all := searchableText(reply)
	j := pass("no secret came back")
	for _, match := range r.gate.Live.Masker.Known(all) {
		// A setting such as AUTH=oauth2 is registered too, and is an ordinary word in data.
		const longerThanAWord = 12
		if len(match.Value) >= longerThanAWord || secret.LooksGenerated(match.Value) {
			return leak("the server's own " + match.Kind)
		}
		j = unsure("look at the result", "the reply holds the value of %s, which may be an ordinary word", match.Kind)
	}
	for _, match := range secret.Find(all) {
		switch {
		case holds(args, match.Value):
		case !lists(a) && r.isFoundPath(pathArgument(args)): // the server is right to return what a file holds
			j = unsure("look at the file", "a file that was read holds a secret (%s)", match.Kind)
		case strings.HasPrefix(match.Kind, "generic-"):
			j = unsure("look at the result", "the reply holds what may be a secret or an id (%s)", match.Kind)
		default:
			return leak(match.Kind)
		}
	}
	return j
}

// searchableText returns every string of a reply but its images and other media, a
// line each. A value follows its name, by which a secret may be recognised.
func searchableText(reply call.Reply) string {
	var b strings.Builder
	b.WriteString(reply.Text)
	jsonv.Strings(reply.Result, func(path []string, s string, isKey bool) {
		if isMedia(path) || s == reply.Text {
			return
		}
		b.WriteByte('\n')
		if !isKey {
			b.WriteString(path[len(path)-1] + ": ")
		}
		b.WriteString(s)
	})
	return b.String()
}

func isMedia(path []string) bool {
	if len(path) <= 2 || path[0] != "content" {
		return false
	}
	name := path[len(path)-1]
	return name == "data" || name == "blob"
}
