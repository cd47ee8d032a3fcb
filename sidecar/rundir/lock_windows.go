package rundir

import "os"

// Shared is empty: Windows has no shared folder that suits.
var Shared []string

// holdLock relies on Windows refusing to delete a file that is open.
func holdLock(path string) (*os.File, error) { return os.Create(path) }

func isAbandoned(lockPath string) bool { return os.Remove(lockPath) == nil }

// isOurs holds because the folder's parent is in the user's profile.
func isOurs(os.FileInfo) bool { return true }
