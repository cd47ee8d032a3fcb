package openssh

import (
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// Failed is the exit code by which ssh reports a failure of its own.
const Failed = 255

// Client is the ssh program and the surroundings in which it runs.
type Client struct {
	Program string
	Env     []string
	// Dir is the working directory. Control sockets are named relative to it, so their paths are always short.
	Dir string
	// KeyDir is where a relative IdentityFile or CertificateFile starts.
	KeyDir string
}

// CanShare reports whether this platform's OpenSSH has ControlMaster.
func CanShare() bool { return runtime.GOOS != "windows" }

// Use describes one run of the client.
type Use struct {
	Terminal bool // ask for a remote terminal
	Prompts  bool // ssh may ask for a password or about a host key
	Primary  bool // the one run for a target that opens its port forwards
	// SpareKnownHosts keeps ssh and its jump hosts from writing the user's known hosts. A key that is accepted
	// goes to a file in Dir, which every such run also reads. It takes effect through [Client.Resolve].
	SpareKnownHosts bool

	Socket      string // control socket, relative to Dir; empty for a connection of its own
	Master      bool   // listen on Socket
	OnlyShared  bool   // fail where ssh would quietly connect by itself
	CheckMaster bool   // only ask whether a master listens on Socket

	Subsystem bool // Command names a subsystem
	Verbose   bool
	Command   string
}

// Argv builds the command line. For any key, ssh keeps the first value that it meets.
func (c Client) Argv(t Target, use Use) []string {
	argv := []string{c.Program, "-T"}
	if use.Terminal {
		argv[1] = "-tt"
	}
	if use.OnlyShared {
		t.Jump = ""
	}
	argv = append(argv, t.routeArgs()...)
	for _, option := range slices.Concat(defaultOptions(t, use), fixedOptions(t, use)) {
		argv = append(argv, "-o", option)
	}
	argv = append(argv, c.optionArgs(t.Options, use)...)
	if use.Subsystem {
		argv = append(argv, "-s")
	}
	if use.CheckMaster {
		argv = append(argv, "-O", "check")
	}
	if use.Verbose {
		argv = append(argv, "-v")
	}
	argv = append(argv, "--", t.Host)
	if use.Command != "" {
		argv = append(argv, use.Command)
	}
	return argv
}

func (t Target) routeArgs() (args []string) {
	if t.Jump != "" {
		args = append(args, "-J", t.Jump)
	}
	if t.Port != 0 {
		args = append(args, "-p", strconv.Itoa(t.Port))
	}
	return args
}

func (c Client) optionArgs(options []Option, use Use) (args []string) {
	for _, option := range options {
		keepsDefault := option.Value == "" && option.is("ServerAliveInterval", "ServerAliveCountMax")
		// ssh refuses a SessionType beside -s and -W, which set their own.
		if !keepsDefault && (!use.Subsystem || !option.is("SessionType")) {
			args = append(args, "-o", c.locateKey(option).String())
		}
	}
	return args
}

// defaultOptions override the user's configuration and yield to the target's options.
func defaultOptions(t Target, use Use) []string {
	options := []string{"ServerAliveInterval=15", "ServerAliveCountMax=4", "StrictHostKeyChecking=ask"}
	if !use.Prompts {
		options = append(options, "LogLevel=ERROR")
	}
	return slices.DeleteFunc(options, func(option string) bool {
		_, given := t.Option(ParseOption(option).Key)
		return given
	})
}

// fixedOptions override everything.
func fixedOptions(t Target, use Use) []string {
	// With an escape character, typed text could open ssh's own command line on this machine.
	options := []string{"EscapeChar=none", "ControlPersist=no"}
	switch {
	case use.Socket == "":
		options = append(options, "ControlMaster=no", "ControlPath=none")
	case use.Master:
		options = append(options, "ControlMaster=yes", "ControlPath="+use.Socket)
	default:
		options = append(options, "ControlMaster=no", "ControlPath="+use.Socket)
	}
	if use.OnlyShared {
		options = append(options, "ProxyCommand=false")
	}
	if !use.Prompts {
		options = append(options, "BatchMode=yes", "RemoteCommand=none", "PermitLocalCommand=no")
	}
	// The forwards in the user's configuration are for their own logins, and may already hold their ports.
	forwards := slices.ContainsFunc(t.Options, func(o Option) bool { return o.is("LocalForward", "RemoteForward", "DynamicForward") })
	if !use.Primary || (!use.Prompts && !forwards) {
		options = append(options, "ClearAllForwardings=yes")
	}
	return options
}

// locateKey makes a key file's path absolute and keeps its spaces from splitting it.
func (c Client) locateKey(o Option) Option {
	if !o.is("IdentityFile", "CertificateFile") || o.Value == "" || o.Value == "none" || strings.ContainsAny(o.Value, `"'`) {
		return o
	}
	if !filepath.IsAbs(o.Value) && !strings.ContainsAny(o.Value[:1], "~%$") {
		o.Value = filepath.Join(c.KeyDir, o.Value)
	}
	if strings.Contains(o.Value, " ") {
		o.Value = `"` + filepath.ToSlash(o.Value) + `"`
	}
	return o
}
