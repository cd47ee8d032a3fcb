//go:build linux && !amd64

package process

// Newer architectures have only pselect6, ppoll and epoll_pwait.
const (
	sysSelect = -2 - iota
	sysPoll
	sysEpollWait
)
