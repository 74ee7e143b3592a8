// Package proc starts a program so that it, and everything it starts, can be
// ended together.
package proc

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"time"

	"github.com/mcpdrift/mcpdrift/internal/base/wait"
)

// A Tree is a running program and its descendants. It is detached from the
// terminal: Ctrl-C does not reach it, and it cannot prompt.
type Tree struct {
	cmd    *exec.Cmd
	group  *group
	exited chan struct{}
	stop   sync.Once
}

// Start starts cmd. The caller must call Stop, and must not call cmd.Wait.
func Start(cmd *exec.Cmd) (*Tree, error) {
	g, err := start(cmd)
	if err != nil {
		return nil, err
	}
	t := &Tree{cmd: cmd, group: g, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // the outcome is in cmd.ProcessState
		close(t.exited)
	}()
	return t, nil
}

// Exited is closed once the program itself has ended; cmd.ProcessState is then set.
func (t *Tree) Exited() <-chan struct{} { return t.exited }

// Stop ends the tree in three steps. Only the first call acts.
//
//  1. It calls askToExit, if not nil, and waits up to afterAsking for the program to exit.
//  2. It sends SIGTERM, where there is one, and waits up to afterSignal.
//  3. It kills what remains.
func (t *Tree) Stop(askToExit func(), afterAsking, afterSignal time.Duration) {
	t.stop.Do(func() {
		t.group.findDescendants() // while the parents that link the tree still live
		if askToExit != nil {
			askToExit()
		}
		wait.For(t.exited, afterAsking)
		t.group.terminate()
		deadline := time.Now().Add(afterSignal)
		for t.group.isTerminating() && time.Now().Before(deadline) {
			time.Sleep(2 * time.Millisecond)
		}
		t.group.kill()
		_ = t.cmd.Process.Kill() // fails only if it has gone
		wait.For(t.exited, time.Second)
	})
}

// A Result is what a program printed, and how it ended.
type Result struct {
	Stdout, Stderr Log
	// Failure says how a program that did not succeed ended, as in "exit status 1". Otherwise it is empty.
	Failure string
}

// Run runs one of the user's own commands in dir to its end, with env on top of our whole
// environment, and ends whatever it leaves running. The error is for one that did not start or finish.
func Run(ctx context.Context, argv []string, dir string, env map[string]string) (*Result, error) {
	return RunWithInput(ctx, argv, dir, env, nil)
}

// RunWithInput is Run for a command that reads stdin, which may be nil.
func RunWithInput(
	ctx context.Context, argv []string, dir string, env map[string]string, stdin io.Reader,
) (*Result, error) {
	cmd, err := Command(argv[0], argv[1:], dir, env, true)
	if err != nil {
		return nil, err
	}
	result := new(Result)
	cmd.Stdin = stdin
	cmd.Stdout = &result.Stdout
	cmd.Stderr = &result.Stderr
	cmd.WaitDelay = 200 * time.Millisecond
	tree, err := Start(cmd)
	if err != nil {
		return nil, fmt.Errorf("%w\nGive the program and each argument as separate list items; no shell is used", err)
	}
	defer tree.Stop(nil, 0, 0)
	select {
	case <-tree.Exited():
	case <-ctx.Done():
		return nil, fmt.Errorf("did not finish: %w", ctx.Err())
	}
	if !cmd.ProcessState.Success() {
		result.Failure = cmd.ProcessState.String()
	}
	return result, nil
}
