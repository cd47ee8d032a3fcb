// Command cmd runs the sshd fixture for tests that are not written in Go.
//
// Each argument is ALIAS or ALIAS=JSON, with the JSON of sshd.Options. It links bin/ssh and bin/sftp in the
// current directory, then prints one line, {"ALIAS_ROOT": folder, "ALIAS_HOME": folder, "ALIAS_ID": id of
// the root's workspace, ...}. Until its input closes it obeys lines of the form "cut ALIAS", "down ALIAS",
// "stall ALIAS" and "restore ALIAS".
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"dsh-shell-sidecar/handlers/remote/anchor"
	"dsh-shell-sidecar/handlers/ssh/openssh"
	"dsh-shell-sidecar/internal/testkit/sshd"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(specs []string) error {
	fixture, err := sshd.Open()
	if err != nil {
		return err
	}
	defer fixture.Close()
	if err := linkClients(fixture); err != nil {
		return err
	}
	facts, actions := map[string]string{}, map[string]func(){}
	for _, spec := range specs {
		var options sshd.Options
		alias, text, hasOptions := strings.Cut(spec, "=")
		if err := json.Unmarshal([]byte(text), &options); hasOptions && err != nil {
			return err
		}
		host, err := fixture.Start(alias, options)
		if err != nil {
			return err
		}
		facts[alias+"_ROOT"], facts[alias+"_HOME"] = host.Root, host.Home
		facts[alias+"_ID"] = anchor.NewMarker(openssh.Target{Host: alias}, host.Root, "").WorkspaceID
		for verb, action := range map[string]func(){"cut": host.Cut, "down": host.Down, "stall": host.Stall, "restore": host.Restore} {
			actions[verb+" "+alias] = action
		}
	}
	if err := json.NewEncoder(os.Stdout).Encode(facts); err != nil {
		return err
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		action := actions[lines.Text()]
		if action == nil {
			return fmt.Errorf("unknown command %q", lines.Text())
		}
		action()
	}
	return nil
}

func linkClients(fixture *sshd.Fixture) error {
	if err := os.MkdirAll("bin", 0o700); err != nil {
		return err
	}
	for _, name := range []string{"ssh", "sftp"} {
		if err := os.Symlink(filepath.Join(fixture.Bin, name), filepath.Join("bin", name)); err != nil {
			return err
		}
	}
	return nil
}
