package rules

var replayRules = []Rule{
	CallBroken,
	CallAlreadyInvalid,
	CallUnjudged,
	RecordedResultInvalid,
	RecordedResultOutdated,
	TraceUnreadable,
	ResentCallFails,
	ResentCallStillFails,
	ResentCallInconclusive,
	SavedCallBroken,
	RunFailed,
	RunStillFails,
	RunNewlyFails,
	RunNotPlayed,
	RunUnverified,
	RunUnjudged,
}

// The rules that are raised for recorded and saved calls.
var (
	CallBroken = Rule{
		ID:       "call-broken",
		Severity: Breaking,
		Summary:  "Recorded calls fit the pinned contract and not the new list, and no other finding says why.",
		Example:  "The agent sends an undeclared `verbose`, and the schema now has `additionalProperties: false`.",
		Fix:      "Change what the agent sends before you upgrade, or have the server accept it again.",
	}

	CallAlreadyInvalid = Rule{
		ID:       "call-already-invalid",
		Severity: Warning,
		Summary:  "Recorded calls do not fit the pinned contract, whatever the new list says.",
		Example:  "The agent sends `limit: \"ten\"` for an integer, or calls a tool that the pin does not list.",
		Fix: "Correct the prompt or the tool's description. " +
			"If the calls are older or newer than the pin, replay a matching trace.",
	}

	CallUnjudged = Rule{
		ID:       "call-unjudged",
		Severity: Warning,
		Summary:  "Recorded calls could not be judged, so they may or may not break.",
		Example:  "A span has `gen_ai.tool.name` and no `gen_ai.tool.call.arguments`.",
		Fix: "Turn on the recording of arguments in your instrumentation, or capture calls with `mcpdrift " +
			"record`.",
	}

	RecordedResultInvalid = Rule{
		ID:       "recorded-result-invalid",
		Severity: Warning,
		Summary:  "Recorded results do not fit the pinned output schema.",
		Example:  "`total` is declared as an integer and came back as a string.",
		Fix:      "Tell the server's maintainer: clients that validate results refuse these.",
	}

	RecordedResultOutdated = Rule{
		ID:       "recorded-result-outdated",
		Severity: Info,
		Summary: "Recorded results fit the pinned output schema and not the new one, so the tool will answer " +
			"differently.",
		Example: "Results had `status: \"archived\"`, which the new output schema no longer lists.",
		Fix:     "Check the code and prompts that read this field.",
	}

	TraceUnreadable = Rule{
		ID:       "trace-unreadable",
		Severity: Warning,
		Summary:  "Lines of a trace, or a whole file, could not be read, so calls in them were not counted.",
		Example:  "The last line was cut short when the disk filled up.",
		Fix:      "Look at the lines named; export the trace again if they matter.",
	}

	ResentCallFails = Rule{
		ID:       "resent-call-fails",
		Severity: Breaking,
		Summary: "A call that used to work was sent again by `replay --live`, and failed or gave a result that " +
			"does not fit the pin.",
		Example: "`search_notes` with `sort: \"relevance\"` is now refused.",
		Fix:     "Mend the server. `--show-values` shows the call and the error.",
	}

	ResentCallStillFails = Rule{
		ID:       "resent-call-still-fails",
		Severity: Warning,
		Summary:  "A call that failed when it was recorded was sent again by `replay --live`, and failed again.",
		Example:  "The fix for last week's incident is not in this release.",
		Fix: "If the call was meant to be mended, look at the server; to fail the run on this, raise the " +
			"rule to breaking.",
	}

	ResentCallInconclusive = Rule{
		ID:       "resent-call-inconclusive",
		Severity: Warning,
		Summary:  "A recorded call was sent again by `replay --live`, and its answer does not show whether it still works.",
		Example:  "The call is now denied, or gives nothing where it gave JSON.",
		Fix:      "Use credentials and data like those of the recording. If they are the same, look at the server.",
	}

	SavedCallBroken = Rule{
		ID:       "saved-call-broken",
		Severity: Breaking,
		Summary: "A call kept by `replay --save` no longer fits the server's list. " +
			"Pinning again does not clear it.",
		Example: "A saved call has `sort: \"relevance\"`, and that value is gone from the enum.",
		Fix: "Have the server accept the call again or, once your agents no longer send it, delete its line " +
			"from `calls.jsonl`.",
	}
)
