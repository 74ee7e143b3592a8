package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpdrift/mcpdrift/internal/report"
)

// publishedReport is the file, within the report folder, that has the whole report of check --published.
const publishedReport = "published.json"

// addPublished checks the latest releases if the input asks for it, and adds each that
// does not pass to its server's outcome. It reports whether it ran.
func addPublished(ctx context.Context, r *report.Report, dir string) (bool, error) {
	if on, err := enabled("published"); !on {
		return false, err
	}
	names, _ := serverNames() // the check has refused a bad one
	file := filepath.Join(dir, publishedReport)
	_ = os.Remove(file) // an earlier run's
	args := slices.Concat([]string{"check", "--published", "--report=json=" + file}, names)
	cmd, stderr := loggedCommand(ctx, append(args, flags("config", "contracts", "fail-on", "shard", "timeout")...))
	runErr := cmd.Run() // findings are an error here, and are in the report
	data, err := os.ReadFile(file)
	var published *report.Report
	if err == nil {
		published, err = report.Read(data)
	}
	if err != nil {
		return false, errors.New(cmp.Or(stderr.String(), fmt.Sprint(cmp.Or(runErr, err))))
	}
	for _, release := range published.Servers {
		i := slices.IndexFunc(r.Servers, func(s report.Server) bool { return s.Name == release.Name })
		if i < 0 || published.Status(release) == report.Passed {
			continue
		}
		s := &r.Servers[i]
		for _, f := range release.Findings {
			f.Message += ", in a fresh install of " + release.To
			s.Findings = append(s.Findings, f)
		}
		s.Notes = append(s.Notes, release.Notes...)
		s.Error = cmp.Or(s.Error, release.Error)
	}
	return true, nil
}
