package savings

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestProgramOfNeverNamesAnArgument(t *testing.T) {
	for command, want := range map[string]string{
		"":                                  "",
		"go test ./...":                     "go",
		"cd api && npm test 2>&1 | tail":    "npm",
		"export A=b; ./gradlew build":       "gradlew",
		`PASSWORD="open sesame" make`:       "make",
		`"/opt/my tools/lint" --fix`:        "lint",
		"sudo -u alice psql":                "sudo",
		"env TOKEN=a/hunter2 deploy":        "env",
		"time nice cargo build":             "cargo",
		"for f in a b; do wc $f; done":      "wc",
		"$RUNNER hunter2":                   "",
		"cd 'x; hunter2'":                   "",
		"cd $(mktemp) # hunter2":            "",
		"cat <<END\nhunter2\nEND":           "cat",
		"make\necho 'cut off in a quote; x": "make",
		"echo 'cut off; hunter2":            "",
	} {
		assert.Equal(t, want, programOf(command, false), command)
	}
	for command, want := range map[string]string{
		"Get-ChildItem -Recurse | Where-Object { $_.Length }": "get-childitem",
		`Set-Location C:\src\; dotnet test`:                   "dotnet",
		`& "C:\Program Files\Git\cmd\Git.EXE" status`:         "git",
		"cd a`; hunter2":         "",
		"cd “a; hunter2”":        "",
		"$key = @'\nhunter2\n'@": "",
	} {
		assert.Equal(t, want, programOf(command, true), command)
	}
}

func FuzzProgramOf(f *testing.F) {
	f.Add("cd a && 'b c'/d \"$e\"", false)
	f.Fuzz(func(t *testing.T, command string, powerShell bool) {
		assert.NotRegexp(t, `[\s=/'"$]`, programOf(command, powerShell))
	})
}
