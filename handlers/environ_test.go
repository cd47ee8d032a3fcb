package handlers_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"dsh-shell-sidecar/handlers"
)

func TestChildrenInheritNoSecrets(t *testing.T) {
	withheld := []string{"X_API_KEY", "db_password", "MySecret", "GH_TOKEN", "DSH_HOME"}
	for _, name := range append(withheld, "HARMLESS") {
		t.Setenv(name, "a token")
	}
	environ := handlers.ChildEnviron()
	for _, name := range withheld {
		assert.Empty(t, environ.Get(name), name)
	}
	assert.Equal(t, "a token", environ.Get("HARMLESS"))
}

func TestNamesIgnoreCaseOnWindowsOnly(t *testing.T) {
	want := handlers.Environ{"Path=old", "PATH=new"}
	if runtime.GOOS == "windows" {
		want = handlers.Environ{"Path=new"}
	}
	assert.Equal(t, want, handlers.Environ{"Path=old"}.With(map[string]string{"PATH": "new"}))
}
