//go:build !race && unix

package pty

const raceDetector = false
