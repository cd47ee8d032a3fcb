package files

import (
	"context"
	"errors"
	"fmt"

	"dsh-shell-sidecar/handlers"
	"dsh-shell-sidecar/handlers/remote/files/sftpfs"
	"dsh-shell-sidecar/handlers/remote/files/text"
)

// modification is a write or an edit.
type modification struct {
	verb  string
	apply func(context.Context, sftpfs.Remote, string, sftpfs.Guard) (sftpfs.Outcome, error)
}

func writing(content string) modification {
	return modification{"write", func(ctx context.Context, r sftpfs.Remote, name string, guard sftpfs.Guard) (sftpfs.Outcome, error) {
		return r.Write(ctx, name, []byte(content), guard)
	}}
}

func editing(edit text.Edit) (modification, error) {
	switch edit.Old {
	case "":
		return modification{}, handlers.Errorf(handlers.CodeInvalidArgs, "old_string must be a non-empty string")
	case edit.New:
		return modification{}, handlers.Errorf(handlers.CodeInvalidArgs, "old_string and new_string must differ")
	}
	return modification{"edit", func(ctx context.Context, r sftpfs.Remote, name string, guard sftpfs.Guard) (sftpfs.Outcome, error) {
		return r.Edit(ctx, name, edit, guard)
	}}, nil
}

// modify applies the write policy: nothing under read-only, and only below the root under workspace-write.
func (f *feature) modify(ctx context.Context, call *handlers.Call, ask handlers.Escalation, at location, m modification, guard sftpfs.Guard) (sftpfs.Outcome, error) {
	mode, err := call.Authorize(ctx, ask, handlers.WorkspaceWrite, "writing "+at.workspace.Host+":"+oneLine(at.path))
	if handlers.CodeOf(err) == handlers.CodeSandboxDenied {
		err = &handlers.Error{Code: codeSandboxDenied, Err: err}
	}
	if err != nil {
		return sftpfs.Outcome{}, err
	}
	if mode != handlers.FullAccess {
		guard.Within = at.workspace.Root
	}
	outcome, err := operate(ctx, f, at, m.verb, func(r sftpfs.Remote) (sftpfs.Outcome, error) { return m.apply(ctx, r, at.path, guard) })
	if outside, ok := errors.AsType[*sftpfs.OutsideError](err); ok {
		err = call.Denied(codeSandboxDenied, handlers.FullAccess, fmt.Sprintf("writing %s, which is outside the remote root %s,", outside.Real, outside.Within))
	}
	return outcome, err
}

// modifyObserved is modify for an agent, which may replace only what it has seen.
func (f *feature) modifyObserved(ctx context.Context, call *handlers.Call, args changeArgs, name string, m modification) (string, sftpfs.Outcome, error) {
	at, err := f.locateFile(call, args.inWorkspace, name)
	if err != nil {
		return "", sftpfs.Outcome{}, err
	}
	outcome, err := f.modify(ctx, call, args.Escalation, at, m, sftpfs.Guard{Expect: f.observed.by(call.Owner, at.workspace.Host)})
	if err == nil {
		f.observed.note(call.Owner, at.workspace.Host, outcome.Seen)
	}
	return at.display(outcome.Real), outcome, err
}

type changeArgs struct {
	inWorkspace
	handlers.Escalation
}

type writeArgs struct {
	FilePath string `json:"file_path" required:"true"`
	Content  string `json:"content" required:"true"`
	changeArgs
}

// written is a write as its callers see it, with the texts as [text.View] gives them.
type written struct {
	Operation string  `json:"operation" enum:"create,update"`
	Before    *string `json:"before"`
	After     string  `json:"after"`
}

func writtenFrom(outcome sftpfs.Outcome, content string) written {
	w := written{Operation: "update", After: text.View(content)}
	if outcome.Created {
		w.Operation = "create"
	}
	if outcome.Before != nil && text.Check(outcome.Before) == nil {
		w.Before = new(text.View(string(outcome.Before)))
	}
	return w
}

type writeResult struct {
	Path string `json:"path"`
	written
}

func (f *feature) write(ctx context.Context, call *handlers.Call, args writeArgs) (writeResult, error) {
	shown, outcome, err := f.modifyObserved(ctx, call, args.changeArgs, args.FilePath, writing(args.Content))
	return writeResult{shown, writtenFrom(outcome, args.Content)}, err
}

func (r writeResult) Render() handlers.Rendering {
	said := envelope(r.Path, map[string]string{"create": "Created file", "update": "Updated file"}[r.Operation])
	if r.Before == nil {
		return withDiff(said, nil)
	}
	return withDiff(said, text.Hunks(r.Path, *r.Before, r.After))
}

// withDiff leaves the pending card in place when there are no hunks to show.
func withDiff(said string, hunks []text.Hunk) handlers.Rendering {
	rendering := handlers.Rendering{Text: said, Meta: map[string]any{"diffs": hunks}}
	if len(hunks) > 0 {
		rendering.Card = handlers.Card{"card": "diff"}
	}
	return rendering
}

type editArgs struct {
	FilePath   string `json:"file_path" required:"true"`
	OldString  string `json:"old_string" required:"true"`
	NewString  string `json:"new_string" required:"true"`
	ReplaceAll bool   `json:"replace_all"`
	changeArgs
}

// edited is an edit as its callers see it.
type edited struct {
	Before string `json:"before"`
	After  string `json:"after"`
}

func editedFrom(outcome sftpfs.Outcome) edited {
	return edited{text.View(string(outcome.Before)), text.View(string(outcome.After))}
}

type editResult struct {
	Path string `json:"path"`
	edited

	all bool
}

func (f *feature) edit(ctx context.Context, call *handlers.Call, args editArgs) (editResult, error) {
	m, err := editing(text.Edit{Old: args.OldString, New: args.NewString, All: args.ReplaceAll})
	if err != nil {
		return editResult{}, err
	}
	shown, outcome, err := f.modifyObserved(ctx, call, args.changeArgs, args.FilePath, m)
	return editResult{shown, editedFrom(outcome), args.ReplaceAll}, err
}

func (r editResult) Render() handlers.Rendering {
	said := "The file " + r.Path + " has been updated successfully."
	if r.all {
		said = "The file " + r.Path + " has been updated. All occurrences were successfully replaced."
	}
	return withDiff(said, text.Hunks(r.Path, r.Before, r.After))
}
