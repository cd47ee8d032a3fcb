package remote

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"

	"dsh-shell-sidecar/handlers"
	"dsh-shell-sidecar/handlers/pty"
)

// closer is the part of a terminal that closing needs.
type closer interface {
	Close() bool
	Pid() int
	Status() pty.Status
}

// end closes a session, and fails if its client outlives that: one that runs as another user, or is stuck in the kernel.
func end(terminal closer) (wasOpen bool, err error) {
	pid, running := terminal.Pid(), terminal.Status().Kind == "running"
	if wasOpen = terminal.Close(); running && alive(pid) {
		err = handlers.Errorf(CodeCleanupFailed, "the session is closed, but its ssh client (pid %d) could not be ended", pid)
	}
	return wasOpen, err
}

// alive is always false on Windows, where a job object ends the whole tree.
func alive(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	err = process.Signal(syscall.Signal(0))
	return err == nil || errors.Is(err, syscall.EPERM)
}

// closeSessions ends every agent's sessions in the workspace.
func (w *Workspace) closeSessions() (ids []string, err error) {
	w.mu.Lock()
	sessions := w.sessions
	w.sessions, w.closed = nil, true
	w.mu.Unlock()
	wasOpen, failures := make([]bool, len(sessions)), make([]error, len(sessions))
	var closing sync.WaitGroup
	for i, one := range sessions {
		closing.Go(func() { wasOpen[i], failures[i] = end(one) })
	}
	closing.Wait()
	for i, one := range sessions {
		if wasOpen[i] {
			ids = append(ids, one.ID)
		}
	}
	return ids, errors.Join(failures...)
}

type closeArgs struct {
	WorkspaceID string `json:"workspaceId" required:"true"`
}

type closeResult struct {
	Closed     bool     `json:"closed"`
	SessionIDs []string `json:"sessionIds"`
	name       string
}

func (r closeResult) Render() handlers.Rendering {
	if !r.Closed {
		return asCard(fmt.Sprintf("[%.200q does not name one open workspace]", r.name))
	}
	return asCard("[closed " + strings.Join(append([]string{r.name}, r.SessionIDs...), ", ") + "]")
}

func (s *Workspaces) closeTool(_ context.Context, call *handlers.Call, args closeArgs) (closeResult, error) {
	w, _ := named(s.all(call), args.WorkspaceID)
	if w == nil {
		return closeResult{SessionIDs: []string{}, name: args.WorkspaceID}, nil
	}
	ids, err := s.closeWhere(func(other *Workspace) bool { return other == w })
	return closeResult{true, append([]string{}, ids...), w.ID}, err
}
