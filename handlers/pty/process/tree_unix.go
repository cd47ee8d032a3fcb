//go:build unix

package process

import (
	"time"

	"golang.org/x/sys/unix"
)

const (
	// hangUpGrace lets programs remove their lock and swap files before they are killed.
	hangUpGrace = 200 * time.Millisecond
	killTimeout = 3 * time.Second
	treeTick    = 2 * time.Millisecond
)

// inheritedBinary is this binary as a sandboxed process reaches it through binaryFile.
const inheritedBinary = "/proc/self/fd/6"

// endTree ends every process below root (0 when the keeper is gone) or carrying tag.
func endTree(root int, tag string) {
	members := treeMembers(root, tag)
	for _, pid := range members {
		_ = unix.Kill(pid, unix.SIGHUP)
		_ = unix.Kill(pid, unix.SIGCONT)
	}
	for began := time.Now(); len(members) > 0 && time.Since(began) < killTimeout; members = treeMembers(root, tag) {
		if time.Since(began) > hangUpGrace {
			for _, pid := range members {
				_ = unix.Kill(pid, unix.SIGKILL)
			}
		}
		time.Sleep(treeTick + time.Since(began)/8)
	}
}

// below lists the descendants of root.
func below(root int, childrenOf func(pid int) []int) []int {
	found := childrenOf(root)
	for i := 0; i < len(found); i++ {
		found = append(found, childrenOf(found[i])...)
	}
	return found
}
