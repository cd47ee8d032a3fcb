//go:build unix

package files

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dsh-shell-sidecar/internal/testkit/sshd"
)

const roundTrip = 50 * time.Millisecond

// timed runs a benchmark's step and reports its time in round trips.
func timed(b *testing.B, name string, step func(i int)) {
	b.Run(name, func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			step(i)
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(roundTrip), "trips/op")
	})
}

func BenchmarkSmallFiles(b *testing.B) {
	a, source := connect(b, sshd.Options{RoundTrip: roundTrip}), strings.Repeat("a line of source code\n", 200)
	read := func(name string) { a.text("remote_read", args{"file_path": name}) }
	read(a.put("f", source+"<0>"))
	timed(b, "first-read", func(i int) { read(a.put(strconv.Itoa(i), source)) })
	timed(b, "read", func(int) { read("f") })
	timed(b, "edit", func(i int) {
		a.text("remote_edit", args{"file_path": "f", "old_string": fmt.Sprintf("<%d>", i), "new_string": fmt.Sprintf("<%d>", i+1)})
	})
	timed(b, "create", func(i int) { a.text("remote_write", args{"file_path": fmt.Sprint("new", i), "content": source}) })
	timed(b, "ten-first-reads", func(i int) {
		var reads sync.WaitGroup
		for n := range 10 {
			reads.Go(func() { read(a.put(fmt.Sprint(i, "-", n), source)) })
		}
		reads.Wait()
	})
	timed(b, "ls", func(int) { a.text("remote_ls", nil) })
	timed(b, "grep", func(int) { a.text("remote_grep", args{"pattern": `<\d+>`}) })
}

// BenchmarkLargeFile gives sftp a connection that is open already, as the workspace's is.
func BenchmarkLargeFile(b *testing.B) {
	a, content := connect(b, sshd.Options{RoundTrip: roundTrip}), strings.Repeat("0123456789 a line of a log file, forty \n", 500_000)
	remotePath, local := a.put("f", content), b.TempDir()
	shared := "-oControlPath=" + filepath.Join(local, "s")
	master := exec.CommandContext(b.Context(), "ssh", "-oControlMaster=yes", shared, a.Alias, "echo; cat")
	input, err := master.StdinPipe()
	require.NoError(b, err)
	output, err := master.StdoutPipe()
	require.NoError(b, err)
	require.NoError(b, master.Start())
	defer func() { _, _ = input.Close(), master.Wait() }()
	_, err = output.Read(make([]byte, 1))
	require.NoError(b, err)
	sftp := func(command string) {
		cmd := exec.CommandContext(b.Context(), "sftp", "-b", "-", shared, a.Alias)
		cmd.Dir, cmd.Stdin = local, strings.NewReader(command)
		require.NoError(b, cmd.Run())
	}

	file := a.resolve("f")
	timed(b, "sftp-get", func(int) { sftp(fmt.Sprintf("get %q f", remotePath)) })
	timed(b, "get", func(int) { a.value("remoteFs.readBytes", args{"target": file}) })
	timed(b, "window", func(int) { a.text("remote_read", args{"file_path": "f", "offset": 400_000}) })
	timed(b, "sftp-put", func(i int) { sftp(fmt.Sprintf("put f %q", fmt.Sprint(remotePath, i))) })
	timed(b, "put", func(i int) { a.text("remote_write", args{"file_path": fmt.Sprint("new", i), "content": content}) })
	other := []string{strings.ToUpper(content), content}
	timed(b, "replace", func(i int) { a.text("remote_write", args{"file_path": "new0", "content": other[i%2]}) })
}
