package main

import "os"

func wireInput() *os.File { return os.Stdin }
