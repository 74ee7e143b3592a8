package history

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"sync"
)

// A batch reads many objects through one git process, which starts when the first is asked for.
type batch struct {
	command func(args ...string) *exec.Cmd

	mu      sync.Mutex
	process *exec.Cmd
	queries io.WriteCloser
	answers *bufio.Reader
	err     error // why nothing can be read
}

func (b *batch) start() error {
	process := b.command("cat-file", "--batch")
	queries, err := process.StdinPipe()
	if err != nil {
		return err
	}
	answers, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	b.process = process
	b.queries = queries
	b.answers = bufio.NewReader(answers)
	return nil
}

func (b *batch) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.process != nil {
		b.queries.Close()
		_ = b.process.Wait() // a failure has already failed a read
	}
	b.err = errors.New("its reader is closed")
}

// read returns the object of a kind that a name leads to, and its id. A commit stands for its tree.
func (b *batch) read(kind, name string) (id string, content []byte, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.process == nil && b.err == nil {
		b.err = b.start()
	}
	if b.err != nil {
		return "", nil, fmt.Errorf("git cat-file: %w", b.err)
	}
	if _, err := fmt.Fprintf(b.queries, "%s^{%s}\n", name, kind); err != nil {
		return "", nil, fmt.Errorf("git cat-file: %w", err)
	}
	header, err := b.answers.ReadString('\n')
	if err != nil {
		return "", nil, fmt.Errorf("git cat-file: %w", err)
	}
	var size int
	if _, err := fmt.Sscanf(header, "%s %s %d", &id, new(string), &size); err != nil {
		return "", nil, fmt.Errorf("git lacks the %s %s", kind, name)
	}
	content = make([]byte, size+len("\n"))
	if _, err := io.ReadFull(b.answers, content); err != nil {
		return "", nil, fmt.Errorf("git cat-file: %w", err)
	}
	return id, content[:size], nil
}

// object returns the content of a blob or a tree.
func (r *repository) object(kind, id string) ([]byte, error) {
	_, content, err := r.batch.read(kind, id)
	return content, err
}
