// Package bundle is what DSH sees of the sidecar: its rows and their manifest.
package bundle

import (
	"dsh-shell-sidecar/handlers"
)

// Rows builds every row that the sidecar serves.
func Rows(env *handlers.Env) []handlers.Row {
	return []handlers.Row{}
}
