package history

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/mcpdrift/mcpdrift/internal/base/memo"
	"github.com/mcpdrift/mcpdrift/internal/base/text"
)

// A Reader is how one command reads git. It asks no question twice, and reads a repository's objects through
// one process, so more servers take no more runs of git. It is safe for concurrent use.
type Reader struct {
	ctx      context.Context                       // kept here, since a file system's methods take none
	contents memo.Map[[sha256.Size]byte, *content] // by the hash of their file
	latest   sync.Map                              // the *contract.Snapshot last parsed, by server

	mu           sync.Mutex
	repositories map[string]*repository // by folder
}

// NewReader returns a reader, which must be closed. It runs nothing until it is asked.
func NewReader(ctx context.Context) *Reader {
	return &Reader{ctx: ctx, repositories: map[string]*repository{}}
}

// Close ends git's processes. No base can be read afterwards.
func (r *Reader) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, repo := range r.repositories {
		repo.batch.close()
	}
}

// A repository runs git in one of its folders, and remembers what it has read.
type repository struct {
	reader *Reader
	dir    string
	batch  batch

	answers   memo.Map[string, []byte]           // by git's arguments
	listings  memo.Map[string, map[string]entry] // of folders, by object
	labels    memo.Map[folderState, []string]
	searches  memo.Map[search, []string]
	contracts memo.Map[string, *content] // by object
	walks     memo.Map[walk, map[string][]change]
}

// in returns the runner of git in a folder.
func (r *Reader) in(dir string) *repository {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.repositories[dir] == nil {
		repo := &repository{reader: r, dir: dir}
		repo.batch.command = repo.command
		r.repositories[dir] = repo
	}
	return r.repositories[dir]
}

// enclosing returns the repository that holds a folder, to be run at its root,
// and the folder's path from there. Symbolic links are resolved.
func (r *Reader) enclosing(dir string) (repo *repository, folder string, err error) {
	answer, err := r.in(dir).line("rev-parse", "--show-toplevel", "--show-prefix")
	root, prefix, _ := strings.Cut(answer, "\n")
	return r.in(root), path.Clean(prefix), err
}

func (r *repository) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.reader.ctx, "git", append([]string{"--literal-pathspecs"}, args...)...)
	cmd.Dir = r.dir
	// Git gives its hooks these two, which are right only in the folder where the hook starts.
	for _, variable := range cmd.Environ() {
		if !strings.HasPrefix(variable, "GIT_DIR=") && !strings.HasPrefix(variable, "GIT_WORK_TREE=") {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	return cmd
}

// git returns what the command prints, which must not be changed. Its error is git's own message.
func (r *repository) git(args ...string) ([]byte, error) {
	return r.answers.Get(strings.Join(args, "\x00"), func() ([]byte, error) {
		var stderr bytes.Buffer
		cmd := r.command(args...)
		cmd.Stderr = &stderr
		out, err := cmd.Output()
		if err != nil {
			return nil, errors.New(cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
		}
		return out, nil
	})
}

// line returns what a command prints, without the line break at its end.
func (r *repository) line(args ...string) (string, error) {
	out, err := r.git(args...)
	return strings.TrimSuffix(string(out), "\n"), err
}

// paths returns what a command that was given -z prints.
func (r *repository) paths(args ...string) ([]string, error) {
	out, err := r.git(args...)
	return strings.FieldsFunc(string(out), func(c rune) bool { return c == 0 }), err
}

func (r *repository) isShallow() (bool, error) {
	answer, err := r.line("rev-parse", "--is-shallow-repository")
	return answer == "true", err
}

var plainRef = text.LazyRegexp(`^(refs/tags/[\w./@+-]+|[0-9a-f]{40,}\^?)$`)

// commit returns the commit that ref names.
func (r *repository) commit(ref string) (commit string, found bool) {
	// Any other ref may be an expression that ends the batch's process.
	if plainRef().MatchString(ref) {
		commit, _, err := r.batch.read("commit", ref)
		return commit, err == nil
	}
	commit, err := r.line("rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	return commit, err == nil
}

// resolve is commit for a ref that a user gave. It also tries origin/REF, since a
// checkout in CI has the base branch only as a remote one.
func (r *repository) resolve(ref string) (commit string, found bool) {
	if commit, found := r.commit(ref); found {
		return commit, true
	}
	return r.commit("origin/" + ref)
}
