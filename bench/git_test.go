//go:build unix

package bench

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
)

// git runs git in a folder, without the user's settings.
func git(b *testing.B, dir string, args ...string) { gitWith(b, dir, nil, args...) }

func gitWith(b *testing.B, dir string, input io.Reader, args ...string) {
	settings := []string{"-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "gc.auto=0"}
	cmd := exec.Command("git", append(settings, args...)...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	cmd.Stdin = input
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("git %s: %v\n%s", args[0], err, out)
	}
}

func commitAll(b *testing.B, dir string) {
	git(b, dir, "add", "--all")
	git(b, dir, "commit", "--quiet", "--allow-empty", "--message=change")
}

// commits are the history of a main branch, a day apart, in the format of git fast-import.
type commits struct {
	stream bytes.Buffer
	count  int
}

// add appends a commit that writes some files. The tag may be empty.
func (c *commits) add(files map[string]string, tag string) {
	const firstDay, day = 1_600_000_000, 86_400
	c.count++
	fmt.Fprintf(&c.stream, "commit refs/heads/main\ncommitter A <a@example.com> %d +0000\ndata 0\n", firstDay+day*c.count)
	for name, content := range files {
		fmt.Fprintf(&c.stream, "M 644 inline %s\ndata %d\n%s\n", name, len(content), content)
	}
	if tag != "" {
		fmt.Fprintf(&c.stream, "reset refs/tags/%s\nfrom refs/heads/main\n", tag)
	}
}

// write makes a folder a repository with the commits, and leaves its files as they are.
func (c *commits) write(b *testing.B, dir string) {
	git(b, dir, "init", "--quiet", "--initial-branch=main")
	gitWith(b, dir, &c.stream, "fast-import", "--quiet")
}
