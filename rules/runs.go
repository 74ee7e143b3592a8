package rules

// The rules that are raised for an agent's runs, when replay is asked to fail on them.
var (
	RunFailed = Rule{
		ID:       "run-failed",
		Severity: Breaking,
		Summary:  "A recorded run failed, and `replay` was given `--fail-on-failed-runs`.",
		Example:  "The agent met a rate limit, and stopped without a retry.",
		Fix:      "Mend the layer that the finding names.",
	}

	RunStillFails = Rule{
		ID:       "run-still-fails",
		Severity: Breaking,
		Summary:  "A run failed in the traces given to `replay --original`, and fails when it is played again.",
		Example:  "The agent now retries after a timeout, and still stops at a rate limit.",
		Fix:      "Mend the layer that the finding names. It may be another than before.",
	}

	RunNewlyFails = Rule{
		ID:       "run-newly-fails",
		Severity: Breaking,
		Summary:  "A new run fails, and stands for no run that failed in the traces given to `replay --original`.",
		Example:  "Served next month's contract, the agent sends `sort: \"relevance\"` and is refused.",
		Fix:      "Mend the layer that the finding names.",
	}

	RunNotPlayed = Rule{
		ID:       "run-not-played",
		Severity: Breaking,
		Summary: "A run failed in the traces given to `replay --original`, and no new run took the same way to that " +
			"failure, so nothing shows that it is fixed.",
		Example: "The agent was run against `serve` without the trace, and never met the rate limit.",
		Fix: "Run the agent on that task against `serve` and the original trace. Among several runs, choose it " +
			"with `--run`.",
	}

	RunUnverified = Rule{
		ID:       "run-unverified",
		Severity: Warning,
		Summary: "A run failed in the traces given to `replay --original`, and now passes on an answer that `serve` " +
			"made up, so the real server may still refuse the call.",
		Example: "The agent now sends the `connectionId` that was missing, with a value that no server has seen.",
		Fix:     "Send the new trace to the real server, with `mcpdrift replay NAME FILE --live`.",
	}

	RunUnjudged = Rule{
		ID:       "run-unjudged",
		Severity: Breaking,
		Summary:  "`replay` was asked to fail on failed runs, and the traces do not show how some runs went.",
		Example:  "The last line was cut short, or a log has the calls and not their replies.",
		Fix:      "Export the trace again with results, or capture the runs with `mcpdrift record`.",
	}
)
