package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestStats(t *testing.T) { testscript.Run(t, testscript.Params{Dir: "testdata/stats"}) }
