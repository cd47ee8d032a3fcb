package handlers

import (
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/rs/zerolog"
)

// Env is what all features share. Constructing a row must not touch the disk:
// the manifest generator and doctor build the rows too.
type Env struct {
	// Home is the DSH home.
	Home string
	Log  zerolog.Logger
	// RuntimeDir returns a 0700 folder that is removed at exit. A sandboxed
	// command can read it but not write it.
	RuntimeDir func() (string, error)
	Memory     Memory

	workspaces sync.Map // the roots that confined agents can write
}

// Bind prepares a call for its handler.
func (e *Env) Bind(call *Call, host Host) *Call {
	call.env, call.Host = e, host
	if call.Release == nil {
		call.Release = func() {}
	}
	e.NoteWorkspace(call.Policy)
	return call
}

// DSHHome finds the DSH home as the host does.
func DSHHome() string {
	home := os.Getenv("DSH_HOME")
	if strings.TrimSpace(home) == "" {
		home = "~/.dsh"
	}
	return ExpandHome(home)
}

// ExpandHome replaces a leading ~ with the user's home folder.
func ExpandHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") || strings.HasPrefix(path, `~\`) {
		user, _ := os.UserHomeDir()
		return filepath.Join(user, path[1:])
	}
	return path
}
