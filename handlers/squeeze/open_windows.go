package squeeze

import (
	"io/fs"
	"os"
)

// Windows has no such flag; isPlainFile looks for a link instead.
const noFollow = 0

// isPlainFile refuses a device, a pipe and a link.
func isPlainFile(path string, opened fs.FileInfo) bool {
	named, err := os.Lstat(path)
	return err == nil && named.Mode().IsRegular() && opened.Mode().IsRegular()
}
