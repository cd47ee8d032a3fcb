// Package bundle is what DSH sees of the sidecar: its rows and their manifest.
package bundle

import (
	"dsh-shell-sidecar/handlers"
	"dsh-shell-sidecar/handlers/page"
	"dsh-shell-sidecar/handlers/page/settings"
	"dsh-shell-sidecar/handlers/pty"
	"dsh-shell-sidecar/handlers/remote"
	"dsh-shell-sidecar/handlers/remote/files"
	"dsh-shell-sidecar/handlers/shell"
	"dsh-shell-sidecar/handlers/ssh"
	"dsh-shell-sidecar/handlers/terminal"
	"dsh-shell-sidecar/handlers/wsl"
)

// Rows builds every row that the sidecar serves.
func Rows(env *handlers.Env) []handlers.Row {
	terminals := pty.NewRegistry(env)
	workspaces := remote.New(env, terminals)
	saved := settings.New(env)
	presets := terminal.NewPresets(env)
	squeezing, book := countedSqueeze(env)
	return append(
		saved.Adopt(append(shell.Rows(env), squeezing)),
		book.Row(),
		page.Row(env, page.Features{Savings: book, Settings: saved, Presets: presets, Terminals: terminals}),
		terminals.Row(),
		ssh.Row(env, terminals),
		workspaces.Row(),
		files.Row(workspaces),
		presets.Row(terminals),
		wsl.Row(env),
	)
}
