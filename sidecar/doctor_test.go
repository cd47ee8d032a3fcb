package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"dsh-shell-sidecar/bundle"
	"dsh-shell-sidecar/internal/testkit"
	"dsh-shell-sidecar/internal/testkit/rtk"
)

func TestDoctor(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/doctor",
		// Programs in the temp folder are not trusted.
		WorkdirRoot: testkit.PrivateDir(t),
		Setup:       installBundle,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"install-rtk": func(script *testscript.TestScript, _ bool, args []string) {
				rtk.Install(t, script.MkAbs(args[0])).SetMode(t, args[1])
			},
		},
	})
}

// installBundle gives a script the profile "web" in the home $WORK/dsh, and a
// PATH of $WORK/bin and our own binary.
func installBundle(env *testscript.Env) error {
	ownPatch, err := os.ReadFile("../cordis.patch.yml")
	if err != nil {
		return err
	}
	env.Setenv("DSH_HOME", filepath.Join(env.WorkDir, "dsh"))
	env.Setenv("PATH", filepath.Join(env.WorkDir, "bin")+string(os.PathListSeparator)+filepath.SplitList(env.Getenv("PATH"))[0])
	for name, text := range map[string]string{
		"package.json": `{"dsh": {"profile": {"bundles": ["@deepseek-ai/dsh-base", "dsh-shell-sidecar"]}}}`,
		"node_modules/dsh-shell-sidecar/package.json":     `{"version": "` + bundle.Version + `", "dsh": {"bundle": {"patch": "./cordis.patch.yml"}}}`,
		"node_modules/dsh-shell-sidecar/cordis.patch.yml": string(ownPatch),
	} {
		path := filepath.Join(env.WorkDir, "dsh/profiles/web", name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return err
		}
	}
	// Whether this machine has a sandbox must not decide the exit code.
	if err := os.MkdirAll(filepath.Join(env.WorkDir, "bin"), 0o700); err != nil {
		return err
	}
	for _, name := range []string{"bwrap", "sandbox-exec"} {
		if err := os.WriteFile(filepath.Join(env.WorkDir, "bin", name), []byte("#!/bin/sh\n"), 0o700); err != nil {
			return err
		}
	}
	return nil
}
