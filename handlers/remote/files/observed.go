package files

import (
	"sync"

	"dsh-shell-sidecar/handlers/remote/files/sftpfs"
)

// observations holds the version at which each agent last saw each file.
type observations struct {
	mu      sync.Mutex // guards byOwner
	byOwner map[string]map[remoteFile]sftpfs.Version
}

// remoteFile uses the real path, so that all names of a file share a record, in every workspace of its host.
type remoteFile struct{ host, real string }

// note takes an empty version for a file that was seen to be absent.
func (o *observations) note(owner, host string, seen sftpfs.Seen) {
	if owner == "" {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.byOwner == nil {
		o.byOwner = map[string]map[remoteFile]sftpfs.Version{}
	}
	if o.byOwner[owner] == nil {
		o.byOwner[owner] = map[remoteFile]sftpfs.Version{}
	}
	o.byOwner[owner][remoteFile{host, seen.Real}] = seen.Version
}

func (o *observations) by(owner, host string) func(real string) sftpfs.Version {
	return func(real string) sftpfs.Version {
		o.mu.Lock()
		defer o.mu.Unlock()
		return o.byOwner[owner][remoteFile{host, real}]
	}
}

func (o *observations) forgetOwner(owner string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.byOwner, owner)
}
