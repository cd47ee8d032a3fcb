package exact

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCommandsThatAskForExactContent(t *testing.T) {
	for _, command := range []string{
		"cat a.py", "/bin/cat -n 'a b.py'", "sed -n '1,520p' a.go", "sed -ne 5p a", "sed -e '1,9!d' a", "head -c 9000 a", "tail -n +40 a",
		"nl -ba a.py | sed -n 10,400p", "cat a | tail -300", "curl -s $URL | head -400", "awk 'NR>=10 && NR<400' a",
		"cd src && cat a.py", "make; cat a.py", "for f in *.go; do echo $f; cat \"$f\"; done", "(cat a; cat b) 2>/dev/null",
		"git diff", "git -C repo --no-pager show HEAD:a.c", "git log -p -3", "git blame a.c", "git diff | cat", "git show --stat -p", "gh pr diff 7",
		"diff -u a b", "sudo -u app cat /etc/app.conf", "timeout 5 cat a", "LANG=C cat a", "bash -lc 'cat a.py'", "ssh box cat a",
		"docker exec app cat /a", "find . -name '*.h' -exec cat {} +", "ls | xargs cat", "rtk read a.py", "cat 'unclosed",
		`Get-Content E:\src\a.cs`, `(Get-Content a.cs)[10..400]`,
	} {
		assert.True(t, Asks(command, false), command)
	}
}

func TestCommandsThatDoNot(t *testing.T) {
	for _, command := range []string{
		"", "make", "echo cat", "go test ./... | cat", "npm test 2>&1 | tail -500", "make | tee build.log", "cat a.log | grep x",
		"cat > a.py <<'E'\nprint(1)\nE\npytest", "git diff > x.patch; make", "make VERSION=$(cat VERSION)", "V=$(head -1 a); make",
		"sed -i 's/a/b/' a.c && make", "make | sed 's/a/b/'", "git log --stat", "git diff --stat", "git status", "timeout 60 pytest -v",
		"bash -c 'make all'", "grep -rn cat .", "cat a | xargs make",
	} {
		assert.False(t, Asks(command, false), command)
	}
}

func TestPowerShell(t *testing.T) {
	for command, want := range map[string]bool{
		`get-content -Raw C:\a.cs`: true, `gc a.cs | Select-Object -First 400`: true, `$l = Get-Content a; $l[1..400]`: true,
		`type a.txt`: true, `& "git.exe" diff`: true, `[IO.File]::ReadAllText("a")`: true,
		`dotnet build`: false, `Get-ChildItem -Recurse | Format-Table`: false, `Write-Output cat`: false,
	} {
		assert.Equal(t, want, Asks(command, true), command)
	}
}

func FuzzAsks(f *testing.F) {
	for _, seed := range []string{"cat a | head", "bash -c 'sh -c \"cat a\"'", "x >&2", strings.Repeat("(", 60_000), strings.Repeat("sudo ", 12_000)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, command string) {
		Asks(command, false)
		assert.True(t, Asks("Get-Content a;"+command, true))
	})
}
