// Command mcpdrift-action is the logic behind action.yml. Inputs reach it as variables
// and leave it as arguments or JSON, never as part of a script.
package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/base/text"
	"github.com/mcpdrift/mcpdrift/internal/history"
)

// version is set by the release build.
var version = "dev"

func main() {
	steps := map[string]func(context.Context) error{
		"check": check, "comment": comment, "publish": publish, "version": printVersion,
	}
	err := errors.New("usage: mcpdrift-action check|comment|publish|version")
	if len(os.Args) == 2 && steps[os.Args[1]] != nil {
		trustWorkspace()
		err = steps[os.Args[1]](context.Background())
	}
	if err != nil {
		annotate("error", err.Error())
		os.Exit(exitNotSetUp)
	}
}

// printVersion lets install.sh compare this program's version with the Action's.
func printVersion(context.Context) error {
	_, err := fmt.Println(version)
	return err
}

// trustWorkspace lets every git that we start read the checkout. In a job with a container another
// user owns it, and actions/checkout marks it as safe only for itself.
func trustWorkspace() {
	if root := history.Root("."); root != "" {
		for _, variable := range gitSettings("safe.directory=" + filepath.ToSlash(root)) {
			name, value, _ := strings.Cut(variable, "=")
			os.Setenv(name, value)
		}
	}
}

// gitSettings returns the variables that give git settings, each KEY=VALUE, after those that ours give it.
func gitSettings(settings ...string) []string {
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	var env []string
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, value))
		count++
	}
	return append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
}

func annotate(level, message string) {
	for line := range strings.Lines(message) {
		fmt.Printf("::%s title=mcpdrift::%s\n", level, strings.ReplaceAll(text.Line(strings.TrimSpace(line)), "%", "%25"))
	}
}

func input(name string) string {
	return strings.TrimSpace(os.Getenv("INPUT_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))))
}

// enabled reads a boolean input. A slip must not switch a check off.
func enabled(name string) (bool, error) {
	value := strings.ToLower(input(name))
	if value != "true" && value != "false" && value != "" {
		return false, fmt.Errorf("the input %s must be true or false, not %q", name, value)
	}
	return value == "true", nil
}

// flags passes on the inputs that are set, as mcpdrift's flags of the same names.
func flags(names ...string) []string {
	var args []string
	for _, name := range names {
		if value := input(name); value != "" {
			args = append(args, "--"+name+"="+value)
		}
	}
	return args
}

// appendTo adds to the file that one of the runner's variables names.
func appendTo(variable, content string) error {
	f, err := os.OpenFile(os.Getenv(variable), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return fmt.Errorf("%s: %w", variable, err)
	}
	_, err = f.WriteString(content)
	return cmp.Or(err, f.Close())
}

// An event is what started the workflow.
type event struct {
	PullRequest struct {
		Number     int
		Base, Head struct{ SHA string }
	} `json:"pull_request"`
	MergeGroup struct {
		BaseSHA string `json:"base_sha"`
	} `json:"merge_group"`
	Repository struct {
		DefaultBranch string `json:"default_branch"`
	}
}

func readEvent() (e event, err error) {
	data, err := os.ReadFile(os.Getenv("GITHUB_EVENT_PATH"))
	if err == nil {
		err = json.Unmarshal(data, &e)
	}
	if err != nil {
		err = fmt.Errorf("cannot read the workflow's event: %w", err)
	}
	return e, err
}

// A shell runs programs in one folder, with extra variables.
type shell struct {
	dir string
	env []string
}

// run returns a program's output, trimmed.
func (s shell) run(ctx context.Context, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = s.dir
	cmd.Env = append(os.Environ(), s.env...)
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil {
		said := strings.TrimSpace(cmp.Or(stderr.String(), string(out)))
		return "", fmt.Errorf("%s %s: %w: %s", program, args[0], err, text.Clip(said, 2000))
	}
	return strings.TrimSpace(string(out)), nil
}

// loggedCommand prepares a run of mcpdrift whose output goes to the job's log. The buffer gets a copy of its stderr.
func loggedCommand(ctx context.Context, args []string) (*exec.Cmd, *bytes.Buffer) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, os.Getenv("MCPDRIFT_BINARY"), args...)
	cmd.Stdout = os.Stdout
	cmd.Stderr = io.MultiWriter(os.Stderr, &stderr)
	return cmd, &stderr
}
