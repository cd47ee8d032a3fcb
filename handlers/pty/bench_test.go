//go:build unix

package pty

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dsh-shell-sidecar/handlers/pty/session"
)

func BenchmarkEcho(b *testing.B) {
	for name := range strings.SplitSeq(allShells, ",") {
		b.Run(name, func(b *testing.B) {
			sh := newRig(b).shell(name)
			for b.Loop() {
				sh.send(args{"data": "echo hi"})
			}
		})
	}
}

func BenchmarkPythonLine(b *testing.B) {
	py := newRig(b).open(args{"command": python(b, "python3")})
	for b.Loop() {
		py.send(args{"data": "6 * 7"})
	}
}

func BenchmarkHeredoc(b *testing.B) {
	for _, lines := range []int{10, 100_000} {
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			sh, script := newRig(b).shell("bash"), "wc -l <<E\n"+strings.Repeat("a line of some text\n", lines)+"E"
			b.SetBytes(int64(len(script)))
			for b.Loop() {
				sh.enter(script, session.Finished)
			}
		})
	}
}

func BenchmarkFlood(b *testing.B) {
	const size = 20_000_000
	sh := newRig(b).shell("bash")
	b.SetBytes(size)
	for b.Loop() {
		sh.run(fmt.Sprintf("yes %070d | head -c %d", 0, size), 0)
	}
}

func BenchmarkSourceFile(b *testing.B) {
	for name, command := range map[string]string{"python": python(b, "python3"), "node": "node"} {
		for _, lines := range []int{10, 10_000, 50_000} {
			b.Run(fmt.Sprint(name, "/", lines), func(b *testing.B) {
				repl, source := newRig(b).open(args{"command": command}), strings.Repeat("count = 1234567 * 89\n", lines)+"6 * 7"
				b.SetBytes(int64(len(source)))
				for b.Loop() {
					require.Contains(b, repl.enter(source, session.Input), "42")
				}
			})
		}
	}
}
