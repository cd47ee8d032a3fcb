package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"dsh-shell-sidecar/internal/testkit/rtk"
)

func TestMain(m *testing.M) {
	rtk.Main()
	testscript.Main(m, map[string]func(){"dsh-shell-sidecar": main})
}
