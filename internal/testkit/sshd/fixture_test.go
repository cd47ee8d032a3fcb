package sshd

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOptionsShapeTheRemoteMachine(t *testing.T) {
	f := New(t)
	for alias, c := range map[string]struct {
		options       Options
		command, want string
	}{
		"plain": {Options{}, `echo "$HOME"`, "/hosts/plain/home\n"},
		"fish":  {Options{Shell: "fish"}, "echo (math 1+2)", "3\n"},
		"tcsh":  {Options{Shell: "tcsh"}, "echo $?tcsh", "1\n"},
		"busy":  {Options{BusyBox: true}, "ls --help 2>&1; true", "BusyBox"},
		"noisy": {Options{Noisy: true}, "true", "Welcome"},
	} {
		h := f.Host(t, alias, c.options)
		out, err := exec.Command("ssh", alias, c.command).CombinedOutput()
		require.NoError(t, err, "%s\n%s", out, h.Log())
		assert.Contains(t, string(out), c.want)
	}
}

func TestLinkGoesDownAndComesBack(t *testing.T) {
	h := New(t).Host(t, "box", Options{})
	h.Down()
	require.Error(t, exec.Command("ssh", "box", "true").Run())
	h.Restore()
	require.NoError(t, exec.Command("sftp", "-b", "/dev/null", "box").Run())
	assert.Equal(t, 2, h.Connections())
}
