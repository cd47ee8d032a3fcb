package shellhook

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyInteractiveShellsAreHooked(t *testing.T) {
	for commandLine, hooked := range map[string]bool{
		"/bin/bash --login -i": true, `C:\Git\BASH.EXE`: true, "zsh -f": true, "busybox ash": true, "pwsh -l -NoExit": true, "cmd.exe": true,
		"bash -c x": false, "bash script": false, "bash -f": false, "bash --rcfile mine": false, "pwsh -File x": false,
		"cmd /c dir": false, "python3": false, "busybox": false, "": false,
	} {
		_, ok := Prepare(strings.Fields(commandLine), NewNonce(), "/hooks", func(string) string { return "" })
		assert.Equal(t, hooked, ok, commandLine)
	}
}

func TestParse(t *testing.T) {
	mark, ok := Parse([]byte("133;D;abc;4;2;/a;b"), "abc")
	require.True(t, ok)
	assert.Equal(t, Mark{Kind: CommandEnd, Number: 4, ExitCode: new(2), Directory: "/a;b"}, mark)
	mark, ok = Parse([]byte(`133;D;abc;;;C:\`), "abc")
	require.True(t, ok)
	assert.Equal(t, Mark{Kind: CommandEnd, Number: -1, Directory: `C:\`}, mark)
	for _, payload := range []string{"133;D;other;4;2;/", "133;D;0", "133;D;abc;$((n+=1));$?;$PWD", "133;Q;abc;%L", "133;;abc", "133;Z;abc", "0;title"} {
		_, ok := Parse([]byte(payload), "abc")
		assert.False(t, ok, payload)
	}
}
