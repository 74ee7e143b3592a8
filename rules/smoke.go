package rules

var smokeRules = []Rule{
	SmokeCallFailed,
	SmokeResultInvalid,
	SmokeResultUnexpected,
	SmokePagingBroken,
	SmokeEmptyIsError,
	SmokeFilterIgnored,
	SmokeSchemaNotKept,
	SmokeListCut,
	SmokeFalseSuccess,
	SmokeErrorUnclear,
	SmokeSecretReturned,
	SmokeWriteLost,
	SmokeLeftBehind,
	SmokePlanInvalid,
	SmokeNotPermitted,
	SmokeResultLarge,
	SmokeNothingTested,
}

// The rules that the smoke command raises, for the calls that it makes.
var (
	SmokeCallFailed = Rule{
		ID:       "smoke-call-failed",
		Severity: Breaking,
		Summary:  "A call that should succeed failed, hung or ended the server.",
		Example:  "`list_notes {}` answers \"internal error\".",
		Fix: "See the finding's layer: " +
			"fix the server, correct the case, or look at the API behind the server.",
	}

	SmokeResultInvalid = Rule{
		ID:       "smoke-result-invalid",
		Severity: Breaking,
		Summary:  "A result lacks `structuredContent`, or does not fit the pinned output schema.",
		Example:  "`updated_at` is declared as a date-time and came back as \"yesterday\".",
		Fix:      "Make the result and the schema agree: clients that validate results refuse this one.",
	}

	SmokeResultUnexpected = Rule{
		ID:       "smoke-result-unexpected",
		Severity: Breaking,
		Summary:  "A result lacks what a case expects of it.",
		Example:  "The case has `expect: {/title: Flatbread}`, and the title is another.",
		Fix:      "Correct the case if the data has changed, and else the server.",
	}

	SmokePagingBroken = Rule{
		ID:       "smoke-paging-broken",
		Severity: Breaking,
		Summary:  "The next page cannot be fetched, repeats an earlier one, or never ends.",
		Example:  "The cursor is ignored, so page 2 is page 1 again.",
		Fix:      "Pass the cursor on to the API, and return the next one only while there is more.",
	}

	SmokeEmptyIsError = Rule{
		ID:       "smoke-empty-is-error",
		Severity: Breaking,
		Summary:  "A search that matches nothing is answered with an error.",
		Example:  "`search_notes` sets `isError` with \"no results\".",
		Fix:      "Return an empty list: an agent takes an error for a fault, and tries again.",
	}

	SmokeFilterIgnored = Rule{
		ID:       "smoke-filter-ignored",
		Severity: Breaking,
		Summary:  "A filter leaves the result as it was, though it must change it.",
		Example:  "With `status: \"archived\"`, the active notes still come back.",
		Fix:      "Pass the parameter on under the name that the API expects, or take it out of the schema.",
	}

	SmokeSchemaNotKept = Rule{
		ID:       "smoke-schema-not-kept",
		Severity: Breaking,
		Summary: "A read refuses a value that its own schema allows. " +
			"It is a warning if the error may be about another argument.",
		Example: "`sort` lists \"oldest\", and the handler answers \"unsupported sort\".",
		Fix:     "Have the handler take the value, or take it out of the schema.",
	}

	SmokeListCut = Rule{
		ID:       "smoke-list-cut",
		Severity: Warning,
		Summary:  "A list reports more items in total than it returns, and has no way to ask for the rest.",
		Example:  "`list_items` gives 30 items and `total: 100`, and takes no cursor, page or offset.",
		Fix:      "Add a parameter for the next page, or return them all.",
	}

	SmokeFalseSuccess = Rule{
		ID:       "smoke-false-success",
		Severity: Breaking,
		Summary:  "A bad id, a bad enum value or an out-of-range page size is answered with success.",
		Example:  "`get_note` returns a blank note for an id that does not exist.",
		Fix:      "Check the argument, and answer with `isError` and a message that names it.",
	}

	SmokeErrorUnclear = Rule{
		ID:       "smoke-error-unclear",
		Severity: Breaking,
		Summary:  "An error is a stack trace, a raw upstream body, a crash or empty.",
		Example:  "A bad id gets `TypeError: Cannot read properties of undefined`.",
		Fix:      "Catch the error, and say in a sentence what was wrong and what to send instead.",
	}

	SmokeSecretReturned = Rule{
		ID:       "smoke-secret-returned",
		Severity: Breaking,
		Summary:  "A result or an error holds a credential.",
		Example:  "An error quotes the request, with its Authorization header.",
		Fix:      "Revoke the credential, and keep it out of results.",
		impact:   Impact{Global: true},
	}

	SmokeWriteLost = Rule{
		ID:       "smoke-write-lost",
		Severity: Breaking,
		Summary:  "A write was answered with success, and reading back does not show it.",
		Example:  "After `update_note`, `get_note` still has the old title.",
		Fix:      "Check that the server sends every field on, and reports the API's refusal.",
	}

	SmokeLeftBehind = Rule{
		ID:       "smoke-left-behind",
		Severity: Breaking,
		Summary: "A record that the run created, or may have, was not removed. " +
			"It is a warning if no scenario was to remove it.",
		Example: "The cleanup's `delete_note` failed, or was not confirmed.",
		Fix:     "Remove the record by hand; the finding gives its mark.",
		impact:  Impact{Global: true},
	}

	SmokePlanInvalid = Rule{
		ID:       "smoke-plan-invalid",
		Severity: Breaking,
		Summary: "The `smoke_test` block does not agree with the server. " +
			"It is a warning for a list entry that names no action.",
		Example: "A case calls `list_note`, or a step saves `/id` from a result that has `/note/id`.",
		Fix:     "Correct the block.",
	}

	SmokeNotPermitted = Rule{
		ID:       "smoke-not-permitted",
		Severity: Warning,
		Summary:  "A permission, a plan or a rate limit kept a call from being tested. This is not a bug.",
		Example:  "`list_invoices` answers 403, and asks for the scope `billing:read`.",
		Fix:      "Use a key that may make the call, or take the action out of `safe_actions`.",
	}

	SmokeResultLarge = Rule{
		ID:       "smoke-result-large",
		Severity: Warning,
		Summary:  "A result is past the token budget.",
		Example:  "`list_notes {}` returns about 40,000 tokens.",
		Fix:      "Return smaller pages or fewer fields by default, or raise `token_budget`.",
	}

	SmokeNothingTested = Rule{
		ID:       "smoke-nothing-tested",
		Severity: Breaking,
		Summary: "No call succeeded, so the run says nothing of what the server does. " +
			"It is a warning if no call was allowed to be sent.",
		Example: "No tool is marked `readOnlyHint`, and there is no `smoke_test` block.",
		Fix:     "List the reads under `safe_actions`, and give cases with real ids.",
	}
)
