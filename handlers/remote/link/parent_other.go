//go:build unix && !linux

package link

import "syscall"

// dieWithParent has no counterpart here. ssh ends when its input closes, or when its keepalives go unanswered.
func dieWithParent(*syscall.SysProcAttr) {}
