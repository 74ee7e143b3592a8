package promises

import (
	"context"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/diff"
	"github.com/mcpdrift/mcpdrift/live"
	"github.com/mcpdrift/mcpdrift/rules"
)

// These are the Go names that the user docs show. The package's tests do not compile if one is lost or
// changes its type. Any other exported name may change.

type snapshot = *contract.Snapshot

var (
	_ func(contract.Store, string, string) (snapshot, string, error) = contract.Store.Load
	_ func([]byte) (snapshot, error)                                 = contract.Parse
	_ func([]byte, int) (snapshot, error)                            = contract.ParseWithin

	_ func(context.Context, live.Server) (snapshot, error) = live.Fetch

	_ func(snapshot, snapshot, diff.Options) diff.Result                           = diff.Compare
	_ func(context.Context, snapshot, snapshot, diff.Options) (diff.Result, error) = diff.CompareContext

	_ func(snapshot, snapshot, rules.Policy) rules.Verdict                           = rules.Check
	_ func(context.Context, snapshot, snapshot, rules.Policy) (rules.Verdict, error) = rules.CheckContext
	_ func(snapshot, rules.Policy) []rules.Finding                                   = rules.Lint
	_ func(context.Context, snapshot, rules.Policy) ([]rules.Finding, error)         = rules.LintContext
	_ func(rules.Verdict) []rules.Finding                                            = rules.Verdict.Breaking
)

var (
	_ = contract.Store{Dir: ""}
	_ = live.Server{Command: "", Args: []string{}, URL: "", Headers: map[string]string{}, Pinned: snapshot(nil)}
	_ = rules.Policy{Waivers: []rules.Waiver{{ID: "", Rule: "", Tool: "", Reason: "", Until: ""}}}
	_ = rules.Finding{Tool: "", Message: ""}
)
