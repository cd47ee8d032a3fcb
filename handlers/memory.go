package handlers

import (
	"encoding/json"
	"sync"
)

// Memory holds small facts that outlive a crash, because the shim keeps a copy
// and hands it to the next sidecar. It lasts as long as the host.
type Memory struct {
	mu     sync.Mutex // guards the fields below, and keeps the copies in order
	facts  map[string]json.RawMessage
	backUp func(key string, value json.RawMessage)
}

// Restore installs the shim's copy, and the function that keeps it current.
func (m *Memory) Restore(facts map[string]json.RawMessage, backUp func(key string, value json.RawMessage)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.facts, m.backUp = facts, backUp
}

// Store remembers a value that encodes as JSON.
func (m *Memory) Store(key string, value any) {
	raw, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.facts == nil {
		m.facts = map[string]json.RawMessage{}
	}
	m.facts[key] = raw
	if m.backUp != nil {
		m.backUp(key, raw)
	}
}

// Load reads a remembered value into target, and reports whether there was one.
func (m *Memory) Load(key string, target any) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return json.Unmarshal(m.facts[key], target) == nil
}
