// Package text windows, edits and compares UTF-8 files as the host's file tools do.
package text

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"
)

// SampleBytes is how much of a file's start decides whether it is binary.
const SampleBytes = 8 << 10

const byteOrderMark = "\uFEFF"

// The reasons why bytes are not text.
var (
	ErrBinary   = errors.New("binary file")
	ErrUTF16    = errors.New("UTF-16 text; convert it to UTF-8 first")
	ErrEncoding = errors.New("invalid UTF-8 text")
)

// CheckStart judges a file by its first bytes.
func CheckStart(start []byte) error {
	switch {
	case bytes.HasPrefix(start, []byte{0xFF, 0xFE}), bytes.HasPrefix(start, []byte{0xFE, 0xFF}):
		return ErrUTF16
	case bytes.IndexByte(start[:min(len(start), SampleBytes)], 0) >= 0:
		return ErrBinary
	}
	return nil
}

// Check judges a whole file.
func Check(content []byte) error {
	switch err := CheckStart(content); {
	case err != nil:
		return err
	case bytes.IndexByte(content, 0) >= 0:
		return ErrBinary
	case !utf8.Valid(content):
		return ErrEncoding
	}
	return nil
}

// WithoutBOM drops a leading byte order mark.
func WithoutBOM(content string) string { return strings.TrimPrefix(content, byteOrderMark) }

// View is a text as the model sees it: no byte order mark, and LF for CRLF.
func View(content string) string { return withLF(WithoutBOM(content)) }

func withLF(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }
