package process

// Start runs spec's program on a new pseudo-console.
func Start(spec Spec) (Process, error) {
	return nil, &StartError{Program: spec.Argv[0], Reason: "terminals are not supported on Windows"}
}

// Keep is not used on Windows, where a job object ends the tree.
func Keep([]string) int { return 2 }
