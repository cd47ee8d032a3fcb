// Package openssh builds command lines for the system's OpenSSH client.
//
// The client runs outside the sandbox, so this package also decides which targets are harmless: those
// that make it run no local program and write no local file.
package openssh

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	maxNameLength = 1024
	maxOptions    = 64
)

// Target says where to connect.
type Target struct {
	Host    string // [user@]host
	Jump    string // hops, separated by commas
	Port    int    // 0 leaves it to the user's configuration
	Options []Option
}

// Validate refuses a target that is malformed in any mode.
func (t Target) Validate() error {
	if err := checkName(t.Host); err != nil {
		return fmt.Errorf("host %w", err)
	}
	if t.Jump != "" {
		if err := checkHops(t.Jump); err != nil {
			return fmt.Errorf("jump %w", err)
		}
	}
	if t.Port < 0 || t.Port > 65535 {
		return fmt.Errorf("port %d is not between 1 and 65535", t.Port)
	}
	if len(t.Options) > maxOptions {
		return fmt.Errorf("%d options are more than the limit of %d", len(t.Options), maxOptions)
	}
	for _, option := range t.Options {
		if err := option.validate(); err != nil {
			return err
		}
	}
	return nil
}

// Unsafe lists the keys of the options that need the user's approval.
func (t Target) Unsafe() []string {
	var keys []string
	for _, option := range t.Options {
		if !option.harmless() {
			keys = append(keys, option.Key)
		}
	}
	return keys
}

// Option returns the value that ssh will use for a key: the first one given.
func (t Target) Option(key string) (string, bool) {
	i := slices.IndexFunc(t.Options, func(o Option) bool { return o.is(key) && o.Value != "" })
	if i < 0 {
		return "", false
	}
	return t.Options[i].Value, true
}

var (
	namePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9_.@:\[\]-]+$`) })
	// ssh hands the user and the host, brackets removed, to the programs in ProxyCommand.
	dashPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[@\[])-`) })
)

func checkName(name string) error {
	switch {
	case name == "":
		return errors.New("is empty")
	case len(name) > maxNameLength:
		return fmt.Errorf("is longer than %d bytes", maxNameLength)
	case !namePattern().MatchString(name):
		return fmt.Errorf("%q may hold only letters, digits and _ . @ : [ ] -", name)
	case dashPattern().MatchString(name):
		return fmt.Errorf("%q has a name that begins with '-'", name)
	}
	return nil
}

func checkHops(hops string) error {
	if len(hops) > maxNameLength {
		return fmt.Errorf("is longer than %d bytes", maxNameLength)
	}
	for hop := range strings.SplitSeq(hops, ",") {
		if err := checkName(hop); err != nil {
			return err
		}
	}
	return nil
}

// String shows all that a person who approves the target must see.
func (t Target) String() string {
	text := t.Host
	if t.Port != 0 {
		text += fmt.Sprintf(" port %d", t.Port)
	}
	if t.Jump != "" {
		text += " via " + t.Jump
	}
	for _, option := range t.Options {
		text += fmt.Sprintf(" -o %q", option)
	}
	return text
}
