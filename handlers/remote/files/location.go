package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"unicode"

	"dsh-shell-sidecar/handlers"
	"dsh-shell-sidecar/handlers/remote"
)

// maxScriptBytes bounds each stream of our own scripts.
const maxScriptBytes = 20_000_000

var errOverflow = fmt.Errorf("over %d bytes of raw output", maxScriptBytes)

// inWorkspace is the parameter that every tool has.
type inWorkspace struct {
	WorkspaceID string `json:"workspaceId"`
}

// location is an absolute path in a workspace. Its links and ".." are for the remote to resolve.
type location struct {
	workspace *remote.Workspace
	path      string
	base      string // where relative paths start
}

// locate takes "" for the base itself.
func (f *feature) locate(call *handlers.Call, in inWorkspace, name string) (location, error) {
	if name != "" {
		if err := checkPath(name); err != nil {
			return location{}, err
		}
	}
	workspace, base, err := f.workspaces.Pick(call, in.WorkspaceID)
	return location{workspace, absolute(base, cmp.Or(name, ".")), base}, err
}

func (f *feature) locateFile(call *handlers.Call, in inWorkspace, name string) (location, error) {
	if err := requireText("file_path", name); err != nil {
		return location{}, err
	}
	return f.locate(call, in, name)
}

func checkPath(name string) error {
	hasDrive := len(name) > 2 && unicode.IsLetter(rune(name[0])) && (name[1:3] == `:\` || name[1:3] == ":/")
	if hasDrive || strings.HasPrefix(name, `\\`) {
		return handlers.Errorf(remote.CodeInvalidPath, "%s is a Windows path, and the remote takes POSIX paths", name)
	}
	return requireText("path", name)
}

func absolute(base, name string) string {
	if !path.IsAbs(name) {
		name = strings.TrimSuffix(base, "/") + "/" + name
	}
	switch clean := path.Clean(name); {
	case climbs(name):
		return name
	case strings.HasSuffix(name, "/") && clean != "/":
		return clean + "/"
	default:
		return clean
	}
}

func climbs(name string) bool { return strings.Contains(name+"/", "/../") }

// display is how a result names the location, given where it led.
func (at location) display(real string) string {
	if climbs(at.path) {
		return real
	}
	return path.Clean(at.path)
}

// oneLine quotes a name that would otherwise read as several.
func oneLine(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}

// run runs one of our own scripts on the location's host.
func (at location) run(ctx context.Context, script string, args ...string) (stdout, stderr []byte, err error) {
	var out, complaints boundedBuffer
	code, err := at.workspace.Run(ctx, remote.Script{Text: script, Args: args, Stdout: &out, Stderr: &complaints})
	if err == nil && code != 0 {
		err = errors.New(cmp.Or(string(bytes.TrimSpace(complaints)), "exit code "+strconv.Itoa(code)))
	}
	return out, complaints, err
}

type boundedBuffer []byte

func (b *boundedBuffer) Write(data []byte) (int, error) {
	if len(*b)+len(data) > maxScriptBytes {
		return 0, errOverflow
	}
	*b = append(*b, data...)
	return len(data), nil
}
