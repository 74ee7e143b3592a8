package history

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/contract"
	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
)

// A checkout is a real repository with one server, "s". Each commit is a day after the one before.
type checkout struct {
	testing.TB
	dir       string
	contracts string // from dir
	day       int
}

func newCheckout(t testing.TB, initFlags ...string) *checkout {
	testenv.Need(t, "git")
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	c := &checkout{TB: t, dir: t.TempDir(), contracts: "contracts"}
	c.git(append([]string{"init", "-q", "-b", "main"}, initFlags...)...)
	return c
}

func (c *checkout) git(args ...string) string {
	c.Helper()
	settings := []string{"-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "protocol.file.allow=always"}
	cmd := exec.Command("git", append(settings, args...)...)
	cmd.Dir = c.dir
	cmd.Env = append(os.Environ(), fmt.Sprintf("GIT_COMMITTER_DATE=@%d +0000", 1767225600+(c.day-1)*86400))
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.Fatalf("git %s: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (c *checkout) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

// reader returns one that has read nothing yet.
func (c *checkout) reader() *Reader {
	reader := NewReader(c.Context())
	c.Cleanup(reader.Close)
	return reader
}

func (c *checkout) path(name string) string { return filepath.Join(c.dir, name) }

func (c *checkout) store() contract.Store { return contract.Store{Dir: c.path(c.contracts)} }

func (c *checkout) write(name, content string) {
	c.must(os.MkdirAll(filepath.Dir(c.path(name)), 0o755))
	c.must(os.WriteFile(c.path(name), []byte(content), 0o644))
}

// pin saves a contract whose one tool has the given name.
func (c *checkout) pin(label, tool string) {
	snapshot, err := contract.Parse(fmt.Appendf(nil, `[{"name": %q}]`, tool))
	c.must(err)
	_, err = c.store().Save("s", label, snapshot)
	c.must(err)
}

func (c *checkout) commit() {
	c.day++
	c.git("add", "-A")
	c.git("commit", "-q", "--allow-empty", "-m", "change")
}

// release pins and commits.
func (c *checkout) release(label, tool string) {
	c.pin(label, tool)
	c.commit()
}
