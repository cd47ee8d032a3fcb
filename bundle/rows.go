// Package bundle is what DSH sees of the sidecar: its rows and their manifest.
package bundle

import (
	"slices"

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
	return slices.Concat(
		saved.Adopt(append(shell.Rows(env), squeezing)),
		[]handlers.Row{book.Row(), page.Row(env, page.Features{Savings: book, Settings: saved, Presets: presets, Terminals: terminals})},
		[]handlers.Row{terminals.Row(), ssh.Row(env, terminals)},
		[]handlers.Row{workspaces.Row(), files.Row(workspaces)},
		[]handlers.Row{presets.Row(terminals)},
		[]handlers.Row{wsl.Row(env)},
	)
}
