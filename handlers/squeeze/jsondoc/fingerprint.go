package jsondoc

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"
)

// fingerprints hashes a scalar as written, and by its shape: all numbers have one shape, and so have
// strings that differ only in words that hold a digit.
func fingerprints(value []byte) (exact, shape uint64) {
	const prime, significant = 1099511628211, 256
	exact, shape = uint64(len(value)), 1
	beforeWord, masked := shape, false
	for _, b := range value[:min(len(value), significant)] {
		exact = (exact ^ uint64(b)) * prime
		switch {
		case isDigit(b):
			shape, masked = (beforeWord^'0')*prime, true
		case !isLetter(b):
			shape = (shape ^ uint64(b)) * prime
			beforeWord, masked = shape, false
		case !masked:
			shape = (shape ^ uint64(b)) * prime
		}
	}
	if value[0] == '-' || isDigit(value[0]) {
		shape = 0
	}
	return exact, shape
}

// parseNumber also reads a decimal in quotes, as metrics and money are often sent.
func parseNumber(value []byte) (float64, bool) {
	if len(value) > 2 && value[0] == '"' && isDigit(value[1]) {
		if value = value[1 : len(value)-1]; len(bytes.TrimLeft(value, "0123456789.")) > 0 || bytes.Count(value, []byte{'.'}) > 1 {
			return 0, false
		}
	}
	if !isDigit(value[len(value)-1]) || len(value) > 32 {
		return 0, false
	}
	number, err := strconv.ParseFloat(string(value), 64)
	return number, err == nil && !math.IsInf(number, 0)
}

// opening hashes the first words of a sentence, which say what kind of message it is. Words that
// are names, numbers or quotations do not count. It returns false for a value that is no sentence.
func opening(value []byte) (hash uint64, ok bool) {
	const wanted, searched = 2, 120
	if value[0] != '"' || bytes.IndexByte(value, ' ') < 0 {
		return 0, false
	}
	words := 0
	for word := range bytes.SplitSeq(value[1:min(len(value)-1, searched)], []byte{' '}) {
		word = bytes.TrimRight(word, ":,.")
		if len(word) == 0 || slices.ContainsFunc(word, func(b byte) bool { return !isLetter(b) && b < utf8.RuneSelf }) {
			continue
		}
		exact, _ := fingerprints(word)
		hash = hash*31 + exact
		if words++; words == wanted {
			break
		}
	}
	return hash, words == wanted
}
