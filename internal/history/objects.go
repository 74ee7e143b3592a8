package history

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"sync"
)

// A batch reads many objects through one git process.
type batch struct {
	mu      sync.Mutex
	process *exec.Cmd
	queries io.WriteCloser
	answers *bufio.Reader
}

func (r repository) startBatch() (*batch, error) {
	process := r.command("cat-file", "--batch")
	queries, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	answers, err := process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &batch{process: process, queries: queries, answers: bufio.NewReader(answers)}, process.Start()
}

func (b *batch) close() {
	b.queries.Close()
	_ = b.process.Wait() // a failure has already failed a read
}

// read returns the object of a kind that a name leads to, and its id.
func (b *batch) read(kind, name string) (id string, content []byte, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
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

// object returns the content of a blob or a tree. A commit stands for its tree.
func (r repository) object(kind, id string) ([]byte, error) {
	if r.batch != nil {
		_, content, err := r.batch.read(kind, id)
		return content, err
	}
	return r.git("cat-file", kind, id)
}
