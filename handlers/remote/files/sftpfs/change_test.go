//go:build unix

package sftpfs

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh-shell-sidecar/handlers/remote/files/text"
	"dsh-shell-sidecar/internal/testkit"
)

var unread = Guard{Expect: func(string) Version { return "" }}

func stat(t *testing.T, path string) fs.FileInfo {
	info, err := os.Stat(path)
	require.NoError(t, err)
	return info
}

func TestAnEditKeepsLinksOwnerAndMode(t *testing.T) {
	s, dir := start(t, &State{}), tempDir(t)
	path := put(t, dir+"/f", "\uFEFFone\r\nlong word\nthree\r\n")
	require.NoError(t, os.Link(path, dir+"/hard"))
	require.NoError(t, os.Symlink("f", dir+"/soft"))
	_ = os.Chown(path, 1234, 1234) // only root may
	require.NoError(t, os.Chmod(path, 0o750|fs.ModeSetuid))
	before := stat(t, path)

	outcome, err := s.Edit(t.Context(), dir+"/soft", text.Edit{Old: "long word", New: "2"}, s.asRead(t, path))
	require.NoError(t, err)
	assert.Equal(t, "\uFEFFone\r\n2\nthree\r\n", get(t, dir+"/hard"))
	assert.Equal(t, before.Mode(), stat(t, path).Mode())
	assert.Equal(t, before.Sys().(*syscall.Stat_t).Uid, stat(t, path).Sys().(*syscall.Stat_t).Uid)
	assert.Equal(t, []string{"f", "hard", "soft"}, namesIn(t, dir))
	assert.Equal(t, Seen{path, s.asRead(t, path).Expect(path)}, outcome.Seen)
}

func TestTheSafetyCopyIsPrivateFromTheStart(t *testing.T) {
	s, dir := start(t, &State{}), tempDir(t)
	var mode fs.FileMode
	s.onRequest(requestWrite, func() { mode = stat(t, dir+"/"+namesIn(t, dir)[0]).Mode() })
	_, err := s.Write(t.Context(), put(t, dir+"/secret", "old"), []byte("new"), Guard{})
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o600), mode)
}

func TestCreateMakesFoldersAndUsesTheUmask(t *testing.T) {
	s, dir := start(t, &State{}), tempDir(t)
	path := dir + "/a/b/" + strings.Repeat("n", 255)
	outcome, err := s.Write(t.Context(), path, nil, unread)
	require.NoError(t, err)
	assert.True(t, outcome.Created)
	assert.Equal(t, fs.FileMode(0o644), stat(t, path).Mode())
	assert.Equal(t, s.asRead(t, path).Expect(path), outcome.Version)
	assert.Len(t, namesIn(t, dir+"/a/b"), 1)

	_, err = s.Write(t.Context(), dir+"/folder/", nil, unread)
	assert.ErrorIs(t, err, ErrNotRegular)
}

func TestCreateNeverOverwrites(t *testing.T) {
	s, dir := start(t, &State{}), tempDir(t)
	s.onRequest(requestRename, func() { put(t, dir+"/f", "theirs") })
	_, err := s.Write(t.Context(), dir+"/f", []byte("ours"), unread)
	require.ErrorIs(t, err, ErrNotObserved)
	assert.Equal(t, "theirs", get(t, dir+"/f"))
	assert.Equal(t, []string{"f"}, namesIn(t, dir))
}

func TestAChangeOfTheSameSizeAndTimeIsStale(t *testing.T) {
	s, dir := start(t, &State{}), tempDir(t)
	for _, size := range []int{10, 2 << 20, maxBeforeBytes + 1} {
		path := put(t, dir+"/f", strings.Repeat("a", size))
		guard, modified := s.asRead(t, path), stat(t, path).ModTime()
		require.NoError(t, os.Chtimes(put(t, path, strings.Repeat("b", size)), modified, modified))
		_, err := s.Write(t.Context(), path, []byte("ours"), guard)
		require.ErrorIs(t, err, ErrStale)
		_, err = s.Edit(t.Context(), path, text.Edit{Old: "absent", New: "x"}, guard)
		require.ErrorIs(t, err, ErrStale, "the version is checked before matching")
		assert.Equal(t, []string{"f"}, namesIn(t, dir))
	}
}

func TestAChangeWhileStagingIsStale(t *testing.T) {
	s, dir := start(t, &State{}), tempDir(t)
	path := put(t, dir+"/f", "old")
	s.onRequest(requestWrite, func() { put(t, path, "theirs") })
	_, err := s.Write(t.Context(), path, make([]byte, 2<<20), s.asRead(t, path))
	require.ErrorIs(t, err, ErrStale)
	assert.Equal(t, "theirs", get(t, path))
}

func TestLargeFilesChangeWithAndWithoutRemoteTools(t *testing.T) {
	s, dir := start(t, &State{}), tempDir(t)
	content := numbered(9) + strings.Repeat("0123456789", maxBeforeBytes/10+9)
	for _, s.Shell = range []Shell{localShell, noShell} {
		path := put(t, dir+"/f", content)
		edited, err := s.Edit(t.Context(), path, text.Edit{Old: "行 7\n"}, s.asRead(t, path))
		require.NoError(t, err)
		require.Equal(t, hashOf([]byte(strings.Replace(content, "行 7\r\n", "", 1))), hashOf([]byte(get(t, path))))
		written, err := s.Write(t.Context(), path, []byte("small"), Guard{Expect: func(string) Version { return edited.Version }})
		require.NoError(t, err)
		assert.Nil(t, written.Before)
		assert.Equal(t, "small", get(t, path))
	}
}

func TestAFileOverTheLimitIsNotEdited(t *testing.T) {
	path := put(t, tempDir(t)+"/f", "")
	require.NoError(t, os.Truncate(path, MaxBytes+1))
	_, err := start(t, &State{}).Edit(t.Context(), path, text.Edit{Old: "a"}, Guard{})
	assert.ErrorIs(t, err, ErrTooLarge)
}

func TestTheRemotesPermissionsHold(t *testing.T) {
	var account *syscall.Credential
	if os.Geteuid() == 0 {
		account = &syscall.Credential{Uid: 65534, Gid: 65534}
	}
	s, dir := startAs(t, &State{}, account), testkit.PrivateDir(t)
	require.NoError(t, os.Chmod(put(t, dir+"/locked", "old"), 0o444))
	require.NoError(t, os.Chmod(put(t, dir+"/open", "old"), 0o666))
	require.NoError(t, os.Chmod(dir, 0o777))
	_, err := s.Write(t.Context(), dir+"/locked", []byte("new"), Guard{})
	require.ErrorIs(t, err, fs.ErrPermission)

	require.NoError(t, os.Chmod(dir, 0o555))
	_, err = s.Write(t.Context(), dir+"/open", []byte("new"), Guard{})
	require.NoError(t, os.Chmod(dir, 0o700))
	require.ErrorIs(t, err, fs.ErrPermission)
	require.ErrorContains(t, err, "safety copy")
	assert.Equal(t, "oldold", get(t, dir+"/locked")+get(t, dir+"/open"))
	assert.Equal(t, []string{"locked", "open"}, namesIn(t, dir))
}

func TestNoLinkLeadsOutOfTheBoundary(t *testing.T) {
	s, dir := start(t, &State{}), tempDir(t)
	root, outside := dir+"/root", dir+"/root-2"
	require.NoError(t, os.Mkdir(root, 0o700))
	require.NoError(t, os.Mkdir(outside, 0o700))
	put(t, outside+"/f", "kept")
	for link, target := range map[string]string{"root/dir": outside, "root/file": "../root-2/f", "root/dangling": outside + "/new/g", "alias": root} {
		require.NoError(t, os.Symlink(target, dir+"/"+link))
	}
	for _, name := range []string{"../root-2/f", "dir/new", "dir/a/b", "file", "dangling", "dangling/h", "dir/../x"} {
		_, err := s.Write(t.Context(), root+"/"+name, []byte("x"), Guard{Within: root})
		assert.ErrorAs(t, err, new(*OutsideError), name)
	}
	assert.Equal(t, []string{"f"}, namesIn(t, outside))
	assert.Equal(t, "kept", get(t, outside+"/f"))
	_, err := s.Write(t.Context(), root+"/inside", nil, Guard{Within: dir + "/alias"})
	assert.NoError(t, err)
}

func TestChangesToOneFileAreSerialised(t *testing.T) {
	s, path := start(t, &State{}), put(t, tempDir(t)+"/f", "end")
	var edits sync.WaitGroup
	for i := range 16 {
		edits.Go(func() {
			_, err := s.Edit(t.Context(), path, text.Edit{Old: "end", New: fmt.Sprintf("%d\nend", i)}, Guard{})
			assert.NoError(t, err)
		})
	}
	edits.Wait()
	assert.Equal(t, 16, strings.Count(get(t, path), "\n"))
}

// The link is cut before each request of a write in turn.
func TestACutLinkNeverLosesContent(t *testing.T) {
	after := strings.Repeat("new\n", 30_000)
	for _, before := range []string{"", "short", strings.Repeat("old\n", 40_000)} {
		for allowed, done := 0, false; !done; allowed++ {
			state, dir := &State{}, tempDir(t)
			if before != "" {
				put(t, dir+"/f", before)
			}
			s, left := start(t, state), allowed
			s.tap.Store(new(func([]byte) bool { left--; return left >= 0 }))
			_, err := s.Write(t.Context(), dir+"/f", []byte(after), Guard{})
			s.stop()
			done = err == nil

			content, _ := os.ReadFile(dir + "/f")
			named := copyNamedBy(t, err, dir)
			switch string(content) {
			case after:
			case before:
				require.Error(t, err)
			default:
				require.NotEmpty(t, named, "cut after %d requests: %v", allowed, err)
			}
			_, err = start(t, state).Write(t.Context(), dir+"/next", nil, Guard{})
			require.NoError(t, err)
			assert.Subset(t, []string{"f", "next", named}, namesIn(t, dir), "the next change removes partial copies")
			if named != "" {
				require.Equal(t, after, get(t, filepath.Join(dir, named)))
			}
		}
	}
}

func copyNamedBy(t *testing.T, err error, dir string) string {
	for _, name := range namesIn(t, dir) {
		if name != "f" && err != nil && strings.HasSuffix(err.Error(), "is in "+dir+"/"+name) {
			return name
		}
	}
	return ""
}
