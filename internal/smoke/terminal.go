package smoke

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"
)

// Attended returns the consent of this process's user: the allowed actions,
// and questions if standard input and standard error are both a terminal.
func Attended(allow []string) Consent {
	c := Consent{Allow: allow, Log: os.Stderr}
	if term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd())) {
		c.Ask = asker(os.Stdin, os.Stderr)
	}
	return c
}

// asker takes only y or yes for a yes. A read cannot be cancelled, so that of
// an abandoned question serves the next one.
func asker(in io.Reader, out io.Writer) func(context.Context, string) bool {
	lines := bufio.NewReader(in)
	var pending chan string
	return func(ctx context.Context, question string) bool {
		if len(pending) > 0 { // a late answer is not one to this question
			pending = nil
		}
		fmt.Fprint(out, question, " [y/N] ")
		if pending == nil {
			pending = make(chan string, 1)
			go func(answer chan<- string) {
				line, _ := lines.ReadString('\n')
				answer <- line
			}(pending)
		}
		select {
		case line := <-pending:
			pending = nil
			return ctx.Err() == nil && slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(line)))
		case <-ctx.Done():
			fmt.Fprintln(out)
			return false
		}
	}
}
