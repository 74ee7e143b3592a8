package fault

import (
	"regexp"
	"slices"
	"sync"
)

// A class holds the signs of one kind. Any status or phrase is enough.
type class struct {
	kind     Kind
	statuses []string
	phrases  []*regexp.Regexp
	unless   []*regexp.Regexp // phrases that rule the class out
}

func (c class) fits(said wording) bool {
	given := func(status string) bool { return slices.Contains(said.statuses, status) }
	if !slices.ContainsFunc(c.statuses, given) && !said.has(c.phrases) {
		return false
	}
	return !said.has(c.unless)
}

// classes lists the signs of each kind. The first class that fits wins, so a kind
// may stand twice: early with its sure signs, and later with its weak ones.
var classes = sync.OnceValue(func() []class {
	notFound := phrases(
		`not ?found`, `notfound\w+`, `no such`, `not exists?`, `does ?n ?t exist`, `enoent`,
		`could ?n[o ]?t (?:be )?(?:find|found|locate)`, `can ?(?:not|t) (?:be )?(?:find|found|locate)`,
		`unable to (?:be )?(?:find|found|locate)`, `no (?:\w+ ){0,10}(?:found|match\w*)`, `no results`,
		`no \w+ with`, `unknown (?:\w+ )?\w*id`,
	)
	return []class{
		{kind: Malformed, phrases: phrases(
			`output validation error`, `validating tool output`, `structured content does not match`,
			`invalid structured content`,
		)},
		// The SDKs' own refusals quote the schema, in which any word may stand.
		{kind: Invalid, phrases: sdkRejections()},
		// GitHub reports a rate limit as a 403, so this comes before Denied.
		{kind: Limited, statuses: []string{"429"}, phrases: phrases(
			`rate ?limited`, `rate ?limit ?(?:exceeded|reached|hit|error)`, `too many requests`, `throttl(?:ed|ing)`,
			`exceeded (?:\w+ ){0,5}rate ?limits?`, `hit (?:\w+ ){0,5}rate ?limits?`, `reached (?:\w+ ){0,5}rate ?limits?`,
			`quota (?:exceeded|exhausted)`, `resource exhausted`,
		)},
		{kind: Crashed, phrases: phrases(
			`nil pointer`, `index out of range \d+ with length`, `cannot read propert\w+`, `is not a function`,
			`none type object`, `null (?:pointer|reference) exception`,
		)},
		{kind: Interactive, phrases: phrases(
			`not support\w* (?:\w+ ){0,6}(?:elicitation|sampling|tasks?)`,
			`requires? (?:\w+ ){0,6}(?:elicitation|sampling|task (?:augment|support|execution|based)\w*)`,
		)},
		{kind: Unauthenticated, statuses: []string{"401"}, phrases: phrases(
			`unauthori[sz]ed`, `unauthenticated`, `not (?:authenticated|logged in|signed in)`,
			`authentication ?(?:failed|required|error)`, `bad credentials`, `invalid auth`,
			`invalid (?:\w+ )?`+credential, `expired (?:\w+ )?`+credential, `incorrect (?:\w+ )?`+credential,
			`invalid token`, `expired token`, `token (?:has |is |was )?(?:been )?(?:expired|revoked)`,
		)},
		// What follows a refusal may be a parameter's name, such as permission or timeout.
		{kind: Invalid, phrases: plainRejections(), unless: notFound},
		{kind: Limited, phrases: phrases(`rate ?limits?`)},
		{kind: Unauthenticated, phrases: phrases(
			`missing (?:\w+ )?`+credential, `no (?:\w+ )?`+credential,
			`api ?key (?:\w+ ){0,6}`+unusable, `token (?:\w+ ){0,4}`+unusable,
		)},
		{kind: Closed, phrases: phrases(`connection closed`), unless: notFound},
		// By itself this is the TypeScript SDK's error. With more words it is about an account, and so Denied.
		{kind: Closed, phrases: []*regexp.Regexp{regexp.MustCompile(`^ (?:(?:tool )?error )*not connected $`)}},
		{kind: Denied, statuses: []string{"402", "403"}, phrases: phrases(
			`forbidden`, `permissions?`, `access denied`, `not authori[sz]ed`, `eacces`, `eperm`,
			`insufficient `+scope, `missing `+scope, `requires? `+scope, `needs? `+scope, `lacks `+scope,
			`payment required`, `quotas?`, `not (?:configured|enabled|connected)`,
			`your `+plan, `paid `+plan, `free `+plan, `current `+plan, `pro `+plan, `premium `+plan,
			`business `+plan, `enterprise `+plan,
		)},
		{kind: NotFound, statuses: []string{"404", "410"}, phrases: notFound},
		{kind: TimedOut, statuses: []string{"408", "504"}, phrases: phrases(
			`timed out`, `deadline exceeded`, `etimedout`, `gateway time ?out`,
			`timeout ?(?:error|exception|of|after|exceeded|expired|while|waiting)`,
		)},
		{kind: Upstream, statuses: []string{"500", "502", "503"}, phrases: slices.Concat(outOfReach(), phrases(
			`bad gateway`, `overloaded`, `try again later`, `upstream`, `connection reset`, `econnreset`,
		))},
		{kind: Invalid, statuses: []string{"400", "422"}, phrases: phrases(
			invalidParamsCode, `invalid\w*`, `validat\w+`, `required`, `must (?:be|have|provide|specify)`, `missing`,
			`expected`, `unexpected`, `out of range`, `unsupported`, `unknown`, `not (?:a )?valid`, `not allowed`,
			`provide\w*`, `specify`, `syntax`,
		)},
		{kind: TimedOut, phrases: phrases(`timeout`)},
		{kind: Crashed, phrases: phrases(`internal (?:server )?error`, `panic`)},
	}
})

// The parts that several phrases share.
const (
	credential        = `(?:api ?key|(?:access|auth|api|bearer) token|credentials)`
	unusable          = `(?:invalid|missing|expired|not set|required)`
	scope             = `(?:\w+ ){0,6}scopes?`
	plan              = `(?:plan|tier|subscription)`
	invalidParamsCode = `32602` // JSON-RPC's, which loses its sign as a word
)

// outOfReach are the phrases which say that a service never saw the request.
var outOfReach = sync.OnceValue(func() []*regexp.Regexp {
	return phrases(
		`service unavailable`, `temporarily unavailable`, `connection refused`, `econnrefused`, `enotfound`,
		`eai again`, `fetch failed`,
	)
})

var sdkRejections = sync.OnceValue(func() []*regexp.Regexp {
	return phrases(
		`input ?validation ?error`, `validation errors? for`, `validating arguments`, `invalid arguments for tool`,
	)
})

var plainRejections = sync.OnceValue(func() []*regexp.Regexp {
	return phrases(
		`invalid (?:arguments?|params?|parameters?|input)`, `validation (?:errors?|failed)`, `validating`,
		`unknown tool`, `no such tool`, `tool not found`, `not a valid tool`,
	)
})

// rejections are the phrases by which a server refuses a call's name or arguments.
var rejections = sync.OnceValue(func() []*regexp.Regexp {
	return slices.Concat(sdkRejections(), plainRejections(), phrases(invalidParamsCode))
})
