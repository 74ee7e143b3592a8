package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/call/shape"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/rules"
)

// A smokeScope is a value of the input smoke.
type smokeScope string

const (
	smokeNone smokeScope = "none"
	// smokeResults calls the servers that have pinned shapes, and reports results that changed and calls that failed.
	smokeResults smokeScope = "results"
	// smokeAll calls every server, and reports all that the calls show.
	smokeAll smokeScope = "all"
)

// smokeReports is the folder, within the report folder, that has the whole JSON report of each smoke run.
const smokeReports = "smoke"

func readSmokeScope() (smokeScope, error) {
	scope := cmp.Or(smokeScope(input("smoke")), smokeNone)
	if !slices.Contains([]smokeScope{smokeNone, smokeResults, smokeAll}, scope) {
		return "", fmt.Errorf("the input smoke must be none, results or all, not %q", scope)
	}
	return scope, nil
}

// covers reports whether a server that was just checked is to be called.
func (scope smokeScope) covers(s report.Server) bool {
	if scope == smokeNone || s.Error != nil || s.NotContacted || s.File == "" {
		return false
	}
	pinned, err := shape.Load(contract.Store{Dir: filepath.Dir(filepath.Dir(s.File))}, s.Name)
	return scope == smokeAll || err != nil || pinned.Len() > 0 // smoke reports a file that cannot be read
}

// addSmoke calls the servers of a check's report, and adds what that shows. It reports whether any was called.
func addSmoke(ctx context.Context, scope smokeScope, r *report.Report, dir string) bool {
	if !slices.ContainsFunc(r.Servers, scope.covers) {
		return false
	}
	for i := range r.Servers {
		s := &r.Servers[i]
		if !scope.covers(*s) {
			continue
		}
		run, err := runSmoke(ctx, s.Name, dir)
		if err != nil {
			s.Error = &report.Error{Step: report.Setup, Message: "smoke: " + err.Error()}
			continue
		}
		run.addTo(s, scope)
	}
	return true
}

// A smokeRun is what is needed of a server's object in smoke's JSON report.
type smokeRun struct {
	Error    *report.Error
	Findings []rules.Finding
	Notes    []string
	Smoke    struct {
		Steps []struct{ Action, Check, Finding string }
	}
	ResultShapes []struct{ Findings []string }
}

func runSmoke(ctx context.Context, name, dir string) (smokeRun, error) {
	file := filepath.Join(dir, smokeReports, name+".json")
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return smokeRun{}, err
	}
	_ = os.Remove(file) // an earlier run's
	args := []string{"smoke", name, "--report=json=" + file}
	args = append(args, flags("config", "contracts", "fail-on", "timeout")...)
	cmd, stderr := loggedCommand(ctx, args)
	runErr := cmd.Run() // findings are an error here, and are in the report
	var doc struct{ Servers []smokeRun }
	data, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(data, &doc)
	}
	if err != nil || len(doc.Servers) != 1 {
		return smokeRun{}, errors.New(cmp.Or(stderr.String(), fmt.Sprint(cmp.Or(runErr, err))))
	}
	return doc.Servers[0], nil
}

// addTo adds what the calls showed to the server's check. What smoke says of the list is the check's to say.
func (run smokeRun) addTo(s *report.Server, scope smokeScope) {
	wanted := map[string]bool{}
	if run.Error == nil { // or its calls show an outage, which must not displace the drift in an issue
		wanted = run.findingsOfSteps(scope)
	}
	for _, reviewed := range run.ResultShapes {
		for _, id := range reviewed.Findings {
			wanted[id] = true
			s.Drifted = true
		}
	}
	for _, f := range run.Findings {
		isKnown := slices.ContainsFunc(s.Findings, func(known rules.Finding) bool { return known.ID == f.ID })
		if !isKnown && (wanted[f.ID] || f.Rule == rules.SmokeNothingTested.ID) {
			s.Findings = append(s.Findings, f)
		}
	}
	s.Notes = append(s.Notes, run.Notes...)
	s.Error = run.Error
}

// findingsOfSteps returns the ids of the findings that the scope takes from the run's steps.
func (run smokeRun) findingsOfSteps(scope smokeScope) map[string]bool {
	ids := map[string]bool{}
	for _, step := range run.Smoke.Steps {
		isAboutList := step.Action == "" && step.Check == "surface"
		isAboutResult := step.Check == "output" || step.Check == "call"
		if isAboutResult || scope == smokeAll && !isAboutList {
			ids[step.Finding] = true
		}
	}
	return ids
}
