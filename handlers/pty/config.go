package pty

import (
	"strings"
	"time"

	"dsh-shell-sidecar/handlers/pty/session"
	"dsh-shell-sidecar/handlers/schema"
)

// Config is the config of the row sidecar-pty. It governs the terminals of every row.
type Config struct {
	MaxSessions           int     `json:"maxSessions" default:"8" min:"1" doc:"Terminals that one agent may hold."`
	TailLimit             int     `json:"tailLimit" default:"200" min:"1" doc:"Lines in one page of pty_tail."`
	DefaultShellCommand   *string `json:"defaultShellCommand" doc:"What pty_open starts when it is given no command. Unset: the user's shell."`
	EnableRunInBackground bool    `json:"enableRunInBackground" default:"true" doc:"Offer run_in_background on pty_send."`
	DeadlineMs            int     `json:"deadlineMs" default:"600000" min:"0" max:"2147483647" doc:"Time limit of an autoClose command. 0 is none."`
	DeadlineGraceMs       int     `json:"deadlineGraceMs" default:"2000" min:"0" max:"2147483647" doc:"Time between one signal and the next, at a deadline and on job_kill."`
	WaitMs                int     `json:"waitMs" default:"30000" min:"0" max:"600000" doc:"How long a send waits, unless the call says otherwise."`
	IdleTimeoutMs         int     `json:"idleTimeoutMs" default:"86400000" min:"0" max:"2147483647" doc:"Closes a pty_open terminal after this long without input or output. 0 is never."`
	ScrollbackLines       int     `json:"scrollbackLines" default:"10000" min:"1" doc:"How far behind the newest line pty_tail starts at most. Earlier lines are still reached by offset and search."`
	SettleQuietMs         int     `json:"settleQuietMs" default:"150" min:"0" max:"600000" doc:"Silence after which a line that looks like a prompt is taken for one, if there is no better evidence."`
	SettleTimeoutMs       int     `json:"settleTimeoutMs" default:"2000" min:"0" max:"600000" doc:"Silence that ends a wait for a program whose end cannot be known."`
	SettleTickMs          int     `json:"settleTickMs" default:"25" min:"1" max:"600000" doc:"Longest pause between two looks at a terminal that is waited for."`
	IdleTickMs            int     `json:"idleTickMs" default:"250" min:"1" max:"600000" doc:"The same, once the terminal has been silent for 3 s."`
}

// Validate holds the rules that the tags cannot express.
func (c Config) Validate() error {
	if c.DefaultShellCommand != nil && strings.TrimSpace(*c.DefaultShellCommand) == "" {
		return &schema.Problem{Path: []string{"defaultShellCommand"}, Reason: "is blank: give a command line, or remove the key"}
	}
	return nil
}

func (c Config) tuning() session.Tuning {
	return session.Tuning{
		Quiet: milliseconds(c.SettleQuietMs), Silence: milliseconds(c.SettleTimeoutMs),
		Tick: milliseconds(c.SettleTickMs), IdleTick: milliseconds(c.IdleTickMs),
	}
}

func milliseconds(count int) time.Duration { return time.Duration(count) * time.Millisecond }
