package openssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"dsh-shell-sidecar/handlers/child"
)

const (
	// maxHops also ends a ProxyJump that leads back to itself.
	maxHops = 8
	// acceptedKeys is the file in Client.Dir that takes the host keys which a confined agent accepts.
	acceptedKeys = "known_hosts"
)

// Resolve asks ssh what the user's configuration makes of a target, and returns the target to give to
// [Client.Argv]. It connects to nothing.
func (c Client) Resolve(ctx context.Context, t Target, use Use) (Target, error) {
	return c.resolve(ctx, t, use, maxHops)
}

func (c Client) resolve(ctx context.Context, t Target, use Use, hopsLeft int) (Target, error) {
	// Asking is the default, so saying it could only loosen a stricter setting of the user's.
	t.Options = slices.DeleteFunc(slices.Clone(t.Options), func(o Option) bool { return o.is("StrictHostKeyChecking") && strings.EqualFold(o.Value, "ask") })
	effective, err := c.settings(ctx, t)
	if err != nil {
		return t, err
	}
	// ssh keeps the first value, so first overrides the target's options, and last yields to them.
	var first, last []Option
	checking := "ask"
	if effective["stricthostkeychecking"] == "true" {
		checking = "yes"
	}
	last = append(last, Option{Key: "StrictHostKeyChecking", Value: checking})
	if !use.Prompts {
		// Before 8.7 ssh refuses these names, and does not print them.
		for _, usual := range []Option{{Key: "sessiontype", Value: "default"}, {Key: "stdinnull", Value: "no"}, {Key: "forkafterauthentication", Value: "no"}} {
			if cmp.Or(effective[usual.Key], usual.Value) != usual.Value {
				first = append(first, usual)
			}
		}
	}
	// Whoever has turned the question off counts on ssh to remember the first key for good.
	if _, given := t.Option("StrictHostKeyChecking"); use.SpareKnownHosts && (!given || checking == "yes") {
		first = append(first, c.knownHosts(effective["userknownhostsfile"]))
		last = append(last, Option{Key: "UpdateHostKeys", Value: "no"})
	}
	if hops := effective["proxyjump"]; use.SpareKnownHosts && hops != "" && hops != "none" {
		command, err := c.jumpCommand(ctx, hops, use, hopsLeft)
		if err != nil {
			return t, err
		}
		t.Jump, first = "", append(first, Option{Key: "ProxyCommand", Value: command}, Option{Key: "ProxyUseFdpass", Value: "no"})
	}
	t.Options = slices.Concat(first, t.Options, last)
	return t, nil
}

// settings runs ssh -G.
func (c Client) settings(ctx context.Context, t Target) (map[string]string, error) {
	cmd := child.Command(ctx, c.Program, slices.Concat([]string{"-G", "-T"}, t.routeArgs(), c.optionArgs(t.Options, Use{}), []string{"--", t.Host})...)
	cmd.Env, cmd.Dir, cmd.WaitDelay = c.Env, c.Dir, time.Second
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("ssh refuses its options or configuration for %s: %s", t.Host, strings.TrimSpace(string(exit.Stderr)))
	}
	effective := map[string]string{}
	for line := range strings.Lines(string(out)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		effective[key] = value
	}
	return effective, err
}

// knownHosts puts our file before the user's. ssh reads them all, and adds to the first.
func (c Client) knownHosts(usersFiles string) Option {
	files := []string{filepath.Join(c.Dir, acceptedKeys)}
	// ssh -G does not quote, so a word that begins no path belongs to the one before it.
	for word := range strings.SplitSeq(usersFiles, " ") {
		if word = filepath.ToSlash(word); len(files) == 1 || filepath.IsAbs(word) || strings.HasPrefix(word, "/") || strings.HasPrefix(word, "~") {
			files = append(files, word)
		} else {
			files[len(files)-1] += " " + word
		}
	}
	files = slices.DeleteFunc(files, func(file string) bool { return file == "none" || file == "" })
	for i, file := range files {
		files[i] = escapeTokens(doubleQuote(filepath.ToSlash(file)))
	}
	return Option{Key: "UserKnownHostsFile", Value: strings.Join(files, " ")}
}

// jumpCommand spells out the ProxyCommand that ssh would make of ProxyJump, which takes none of our options.
func (c Client) jumpCommand(ctx context.Context, hops string, use Use, hopsLeft int) (string, error) {
	if hopsLeft == 0 {
		return "", fmt.Errorf("the way through %s has more than %d jump hosts, or is a loop", hops, maxHops)
	}
	hop, err := c.resolve(ctx, lastHop(hops), use, hopsLeft-1)
	if err != nil {
		return "", err
	}
	words := slices.Concat([]string{filepath.ToSlash(c.Program)}, hop.routeArgs(), c.optionArgs(hop.Options, Use{Subsystem: true}))
	if !use.Prompts {
		words = append(words, "-o", "BatchMode=yes")
	}
	if use.Verbose {
		words = append(words, "-v")
	}
	for i, word := range words {
		words[i] = escapeTokens(commandWord(word))
	}
	return strings.Join(append(words, "-W", commandWord("[%h]:%p"), "--", escapeTokens(commandWord(hop.Host))), " "), nil
}

// lastHop reads a ProxyJump value, whose hops are [user@]host[:port].
func lastHop(hops string) Target {
	comma := strings.LastIndex(hops, ",")
	hop := strings.TrimPrefix(hops[comma+1:], "ssh://")
	at := strings.LastIndex(hop, "@")
	host, port, err := net.SplitHostPort(hop[at+1:])
	if err != nil {
		host = strings.TrimSuffix(strings.TrimPrefix(hop[at+1:], "["), "]")
	}
	number, _ := strconv.Atoi(port)
	return Target{Host: hop[:at+1] + host, Port: number, Jump: hops[:max(comma, 0)]}
}

func escapeTokens(text string) string { return strings.ReplaceAll(text, "%", "%%") }

func doubleQuote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}

// commandWord keeps text one word of a ProxyCommand. The user's $SHELL reads that, and sh, fish and csh agree
// on a backslash before punctuation.
func commandWord(text string) string {
	if runtime.GOOS == "windows" {
		return doubleQuote(text)
	}
	var word strings.Builder
	for _, r := range text {
		if r <= unicode.MaxASCII && !isAlphanumeric(r) && !strings.ContainsRune("%+,-./:=@_", r) {
			word.WriteByte('\\')
		}
		word.WriteRune(r)
	}
	return word.String()
}
