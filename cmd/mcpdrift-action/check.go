package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/jsonv"
	"github.com/mcpdrift/mcpdrift/internal/config"
	"github.com/mcpdrift/mcpdrift/internal/report"
	"github.com/mcpdrift/mcpdrift/rules"
)

// What check leaves in the report folder, by format.
var reportFiles = map[string]string{
	"json":       "report.json",
	"markdown":   "report.md",
	"html":       "report.html",
	"sarif":      "report.sarif",
	"junit":      "junit.xml",
	"prometheus": "metrics.prom",
}

const snapshots = "snapshots"

// results are the values of the output result, by exit code.
var results = []string{report.Passed, report.Failed, report.NotSetUp, report.Unreachable}

const exitNotSetUp = 2

// check runs mcpdrift, and writes the summary, annotations and outputs. The
// verdict is left to the last step, so that the comment is written first.
func check(ctx context.Context) error {
	dir, err := reportDir(input("report-dir"))
	var r *report.Report
	var code int
	if err == nil {
		r, code, err = runCheck(ctx, dir)
	}
	if err != nil {
		code = exitNotSetUp
		r, dir, err = reportFailure(dir, err)
	}
	if err != nil {
		return err
	}
	summary, err := os.ReadFile(filepath.Join(dir, reportFiles["markdown"]))
	return errors.Join(
		err,
		appendTo("GITHUB_STEP_SUMMARY", string(summary)),
		appendTo("GITHUB_OUTPUT", outputs(r, code, dir)),
		fromRoot(r, dir),
	)
}

// runCheck returns mcpdrift's report and exit code, or why there is no report.
func runCheck(ctx context.Context, dir string) (*report.Report, int, error) {
	scope, err := readSmokeScope()
	if err != nil {
		return nil, 0, err
	}
	args, err := checkArgs(ctx)
	if err != nil {
		return nil, 0, err
	}
	for _, format := range jsonv.Keys(reportFiles) {
		args = append(args, "--report="+format+"="+filepath.Join(dir, reportFiles[format]))
	}
	cmd, stderr := loggedCommand(ctx, append(args, "--save="+filepath.Join(dir, snapshots)))
	if err := cmd.Run(); cmd.ProcessState == nil {
		return nil, 0, err
	}
	code := cmd.ProcessState.ExitCode()
	r, err := readReport(dir)
	if err != nil || code < 0 || code >= len(results) {
		return nil, 0, errors.New(cmp.Or(stderr.String(), cmd.ProcessState.String()))
	}
	// What further runs show joins the check's report, so that a server has one verdict and one issue.
	called := addSmoke(ctx, scope, r, dir)
	installed, err := addPublished(ctx, r, dir)
	if err != nil || !called && !installed {
		return r, code, err
	}
	return r, r.ExitCode(), rewriteReports(r, dir)
}

// checkPage keeps the check's own page once the reports are written again. They are
// written from the JSON report, which lacks the lists that the page sets side by side.
const checkPage = "check.html"

func rewriteReports(r *report.Report, dir string) error {
	for _, s := range r.Servers {
		slices.SortStableFunc(s.Findings, func(a, b rules.Finding) int { return cmp.Compare(b.Severity, a.Severity) })
	}
	if err := os.Rename(filepath.Join(dir, reportFiles["html"]), filepath.Join(dir, checkPage)); err != nil {
		return err
	}
	for format, name := range reportFiles {
		var content bytes.Buffer
		if err := report.Write(&content, format, r, false); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name), content.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// reportFailure stands in for the report of a run that stopped short. It returns
// that and its folder, which is a temporary one if dir is empty.
func reportFailure(dir string, cause error) (*report.Report, string, error) {
	if dir == "" {
		temporary, err := reportDir("")
		if err != nil {
			return nil, "", errors.Join(cause, err)
		}
		dir = temporary
	}
	failure := &report.Error{Step: report.Setup, Message: cause.Error()}
	r := &report.Report{
		Command: report.CommandNamed("check"),
		Servers: []report.Server{{Name: "mcpdrift", Error: failure}},
	}
	return r, dir, os.WriteFile(filepath.Join(dir, reportFiles["markdown"]), []byte(markdown(r)), 0o644)
}

func checkArgs(ctx context.Context) ([]string, error) {
	mode := input("mode")
	if mode != "gate" && mode != "check" {
		return nil, fmt.Errorf("the input mode must be gate, check or publish, not %q", mode)
	}
	names, err := serverNames()
	if err != nil {
		return nil, err
	}
	args := slices.Concat([]string{"check"}, names, flags("config", "contracts", "fail-on", "jobs", "shard", "timeout"))
	for _, name := range []string{"locked", "semver", "strict"} {
		if on, err := enabled(name); err != nil {
			return nil, err
		} else if on {
			args = append(args, "--"+name)
		}
	}
	if _, err := enabled("comment"); err != nil { // its own step comes after the outputs are set
		return nil, err
	}
	o, err := readOccasion(ctx)
	if err != nil {
		return nil, err
	}
	var compared []string
	if mode == "gate" {
		compared, err = o.gateFlags()
	} else {
		compared, err = o.checkFlags(ctx)
	}
	return append(args, compared...), err
}

// serverNames returns those in the input servers.
func serverNames() ([]string, error) {
	names := strings.FieldsFunc(input("servers"), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	for _, name := range names {
		if err := contract.CheckName(name); err != nil { // so none is taken for a flag
			return nil, err
		}
	}
	return names, nil
}

// reportDir makes the folder, and clears what an earlier run left in it. With no path it is a temporary one.
func reportDir(path string) (string, error) {
	if path == "" {
		return os.MkdirTemp(os.Getenv("RUNNER_TEMP"), "mcpdrift-")
	}
	dir, err := filepath.Abs(path)
	if err != nil || strings.ContainsAny(dir, "\r\n") {
		return "", errors.Join(errors.New("the input report-dir is not a usable path"), err)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", fmt.Errorf("the input report-dir: %w", err)
	}
	if old, err := readReport(dir); err == nil {
		for _, s := range old.Servers {
			_ = os.Remove(snapshot(dir, s.Name))
		}
	}
	for _, name := range reportFiles {
		_ = os.Remove(filepath.Join(dir, name))
	}
	_ = os.Remove(filepath.Join(dir, checkPage))
	return dir, nil
}

func snapshot(dir, server string) string { return filepath.Join(dir, snapshots, server+".json") }

// readReport reads a report that may have come from another job, where servers ran.
func readReport(dir string) (*report.Report, error) {
	data, err := os.ReadFile(filepath.Join(dir, reportFiles["json"]))
	if err != nil {
		return nil, err
	}
	r, err := report.Read(data)
	for i := 0; err == nil && i < len(r.Servers); i++ {
		err = contract.CheckName(r.Servers[i].Name)
	}
	return r, err
}

func markdown(r *report.Report) string {
	var b strings.Builder
	_ = report.Write(&b, "markdown", r, false) // a known format, to memory
	return b.String()
}

// fromRoot writes the formats that point at files. GitHub wants their paths from
// the repository's root, and mcpdrift's start at its working directory.
func fromRoot(r *report.Report, dir string) error {
	root, _ := filepath.EvalSymlinks(os.Getenv("GITHUB_WORKSPACE"))
	rebased := func(path string) string {
		file, _ := filepath.Abs(path)
		file, _ = filepath.EvalSymlinks(file)
		if relative, err := filepath.Rel(root, file); err == nil && path != "" {
			return filepath.ToSlash(relative)
		}
		return path
	}
	for i, s := range r.Servers {
		r.Servers[i].File = rebased(s.File)
	}
	r.ConfigFile = rebased(cmp.Or(input("config"), config.DefaultName))
	r.ReadFile = os.ReadFile
	var sarif bytes.Buffer
	return errors.Join(
		os.Chdir(root),
		report.Write(os.Stdout, "github", r, false),
		report.Write(&sarif, "sarif", withoutWaived(r), false),
		os.WriteFile(filepath.Join(dir, reportFiles["sarif"]), sarif.Bytes(), 0o644),
	)
}

// withoutWaived returns the report for code scanning, which ignores SARIF's suppressions.
func withoutWaived(r *report.Report) *report.Report {
	kept := *r
	kept.Servers = slices.Clone(r.Servers)
	isWaived := func(f rules.Finding) bool { return f.Waived != nil }
	for i, s := range r.Servers {
		kept.Servers[i].Findings = slices.DeleteFunc(slices.Clone(s.Findings), isWaived)
	}
	return &kept
}

func outputs(r *report.Report, code int, dir string) string {
	counts := map[rules.Severity]int{}
	failed := []any{}
	drifted := []any{}
	unreachable := []any{}
	for _, s := range r.Servers {
		for _, f := range s.Findings {
			if f.Waived == nil {
				counts[f.Severity]++
			}
		}
		if status := r.Status(s); status == report.Failed {
			failed = append(failed, s.Name)
		} else if status == report.Unreachable {
			unreachable = append(unreachable, s.Name)
		}
		if s.Drifted {
			drifted = append(drifted, s.Name)
		}
	}
	var lines strings.Builder
	fmt.Fprintf(&lines, "result=%s\n", results[code])
	fmt.Fprintf(&lines, "exit-code=%d\n", code)
	fmt.Fprintf(&lines, "breaking=%d\n", counts[rules.Breaking])
	fmt.Fprintf(&lines, "warnings=%d\n", counts[rules.Warning])
	fmt.Fprintf(&lines, "failed-servers=%s\n", jsonv.Compact(failed))
	fmt.Fprintf(&lines, "drifted-servers=%s\n", jsonv.Compact(drifted))
	fmt.Fprintf(&lines, "unreachable-servers=%s\n", jsonv.Compact(unreachable))
	fmt.Fprintf(&lines, "report-dir=%s\n", dir)
	return lines.String()
}
