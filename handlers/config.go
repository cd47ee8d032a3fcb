package handlers

import (
	"encoding/json"
	"fmt"
	"sync"

	"dsh-shell-sidecar/handlers/schema"
)

// Configurable is a [Config] of any type.
type Configurable interface {
	Schema() *schema.Schema
	// Check reports what Set would, without applying anything.
	Check(raw json.RawMessage) error
	Set(raw json.RawMessage) error
	Err() error
}

// Config holds a row's current config. The tags of T give its keys, defaults
// and bounds (see package schema). A rule that tags cannot express goes in a
// method `Validate() error` of T, which should return a [schema.Problem].
type Config[T any] struct {
	row    string
	schema func() *schema.Schema

	mu    sync.Mutex // guards the fields below
	isSet bool
	value T
	err   error
}

// NewConfig returns a config that refuses unknown keys.
func NewConfig[T any](row string) *Config[T] {
	return &Config[T]{row: row, schema: sync.OnceValue(schema.Input[T])}
}

// NewOpenConfig returns a config that ignores the keys that T lacks.
func NewOpenConfig[T any](row string) *Config[T] {
	return &Config[T]{row: row, schema: sync.OnceValue(func() *schema.Schema {
		open := schema.Input[T]()
		open.Values = &schema.Schema{}
		return open
	})}
}

// Get returns the current values, or the defaults while the config is unset or invalid.
func (c *Config[T]) Get() T {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.isSet {
		_ = c.schema().Decode(nil, &c.value) // the defaults are valid: a test decodes every row's
		c.isSet = true
	}
	return c.value
}

// Err returns what is wrong with the current config.
func (c *Config[T]) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// Set replaces the whole config; keys that raw lacks take their defaults.
func (c *Config[T]) Set(raw json.RawMessage) error {
	value, err := c.parse(raw)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.value, c.err, c.isSet = value, err, err == nil
	return err
}

// Check implements [Configurable].
func (c *Config[T]) Check(raw json.RawMessage) error {
	_, err := c.parse(raw)
	return err
}

// Schema implements [Configurable].
func (c *Config[T]) Schema() *schema.Schema { return c.schema() }

func (c *Config[T]) parse(raw json.RawMessage) (T, error) {
	var value, none T
	err := c.schema().Decode(raw, &value)
	if rules, ok := any(&value).(interface{ Validate() error }); ok && err == nil {
		err = rules.Validate()
	}
	if err != nil {
		return none, &Error{CodeInvalidConfig, fmt.Errorf("row %s: config %w", c.row, err)}
	}
	return value, nil
}
