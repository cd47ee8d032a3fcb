// Command cmd is the stand-in rtk as a program of its own, for the end-to-end tests.
package main

import (
	"os"

	"dsh-shell-sidecar/internal/testkit/rtk/standin"
)

func main() { os.Exit(standin.Run(os.Args[1:])) }
