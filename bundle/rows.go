// Package bundle is what DSH sees of the sidecar: its rows and their manifest.
package bundle

import (
	"slices"

	"dsh-shell-sidecar/handlers"
	"dsh-shell-sidecar/handlers/remote"
	"dsh-shell-sidecar/handlers/shell"
	"dsh-shell-sidecar/handlers/squeeze"
	"dsh-shell-sidecar/handlers/wsl"
)

// Rows builds every row that the sidecar serves.
func Rows(env *handlers.Env) []handlers.Row {
	workspaces := remote.New(env)
	return slices.Concat(
		shell.Rows(env),
		[]handlers.Row{squeeze.Row(env, nil)},
		[]handlers.Row{workspaces.Row()},
		[]handlers.Row{wsl.Row(env)},
	)
}
