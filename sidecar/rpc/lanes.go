package rpc

import "sync"

// lanes runs calls that share a key one after another, in the order they joined.
type lanes struct {
	mu   sync.Mutex // guards last
	last map[string]chan struct{}
}

// join returns a channel that is closed when it is the caller's turn, and the
// function that gives up its place. That may be called early and more than once.
func (l *lanes) join(key string) (turn <-chan struct{}, leave func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	ahead, mine := l.last[key], make(chan struct{})
	if ahead == nil {
		ahead = make(chan struct{})
		close(ahead)
	}
	l.last[key] = mine
	return ahead, sync.OnceFunc(func() {
		go func() {
			<-ahead // a cancelled call must not let those behind it overtake
			l.mu.Lock()
			defer l.mu.Unlock()
			close(mine)
			if l.last[key] == mine {
				delete(l.last, key)
			}
		}()
	})
}
