//go:build !linux

package main

import "os"

func speedUpRead(*os.File, []byte) {}
