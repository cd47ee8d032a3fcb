package rundir

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASweepRemovesOnlyTheFoldersOfTheDead(t *testing.T) {
	parent := t.TempDir()
	create := func() *Dir {
		dir, err := Create(parent)
		require.NoError(t, err)
		t.Cleanup(func() { _ = dir.Remove() })
		return dir
	}
	dead, alive, ours := create(), create(), create()
	require.NoError(t, dead.lock.Close())

	ours.Sweep()
	assert.NoDirExists(t, dead.Path)
	assert.DirExists(t, alive.Path)
	require.NoError(t, ours.Remove())
	assert.NoDirExists(t, ours.Path)
}

func TestAnUnusableParentIsPassedOver(t *testing.T) {
	file, usable := filepath.Join(t.TempDir(), "file"), t.TempDir()
	require.NoError(t, os.WriteFile(file, nil, 0o600))

	_, err := Create(file)
	require.ErrorContains(t, err, file)
	dir, err := Create(file, usable)
	require.NoError(t, err)
	assert.Equal(t, usable, filepath.Dir(dir.Path))
	assert.NoError(t, dir.Remove())
}
