package jsondoc

import (
	"bytes"
	"strings"
	"unicode"
)

type severity uint8

const (
	calm severity = iota
	warning
	failure
)

// A meaning is what a key says about its values.
type meaning struct {
	reports severity // "errors", "warningCount": a value that is not empty reports this
	success bool     // "ok": false is a failure
	status  bool     // "status": 400 to 599 is a failure
	exit    bool     // "exitCode": anything but 0 is a failure
	label   bool     // "name": identifies its record
	message bool     // "msg": says what happened
	keyHash uint64
}

func meaningOf(key string) (m meaning) {
	if key == "" || len(key) > 64 {
		return m
	}
	m.keyHash, _ = fingerprints([]byte(key))
	words := keyWords(key)
	for _, word := range words {
		switch word {
		case "error", "errors", "err", "exception", "exceptions", "failure", "failures", "failed", "fatal",
			"problems", "panic", "traceback", "stacktrace":
			m.reports = failure
		case "warning", "warnings":
			m.reports = max(m.reports, warning)
		}
	}
	switch strings.Join(words, "") {
	case "ok", "success", "succeeded", "passed", "healthy", "ready", "valid":
		m.success = true
	case "status", "statuscode", "code", "httpstatus", "responsecode":
		m.status = true
	case "exit", "exitcode", "exitstatus", "returncode", "rc":
		m.exit = true
	case "message", "msg", "event", "reason", "detail", "output", "log", "stderr":
		m.message = true
	case "name", "title", "path", "filepath", "filename", "importpath", "fullname":
		m.label = true
	}
	return m
}

// keyWords splits snake_case, kebab-case and camelCase into lower-case words.
func keyWords(key string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range key {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

// severityOf judges a scalar by its key and its own words.
func (m meaning) severityOf(value []byte) severity {
	switch string(value) {
	case "false":
		if m.success {
			return failure
		}
		return calm
	case "null", "0", "0.0", `""`, `"0"`:
		return calm
	}
	if value[0] == '"' {
		found, _ := findAlarm(value)
		return max(found, m.reports)
	}
	httpError := m.status && len(value) == 3 && (value[0] == '4' || value[0] == '5')
	if httpError || m.exit && value[0] != 't' {
		return failure
	}
	return m.reports
}

func isLetter(b byte) bool { return (b|0x20)-'a' < 26 }

// findAlarm returns the worst that the words of text report, and where the first such word starts.
func findAlarm(text []byte) (worst severity, at int) {
	for i := 0; i < len(text) && worst < failure; {
		start, found := i, calm
		switch b := text[i]; {
		case b == '\\':
			i += 2
		case isLetter(b):
			for i < len(text) && isLetter(text[i]) {
				i++
			}
			if i-start >= 4 {
				found = wordSeverity(text, start, i)
			}
		case b >= 0xe0 && i+6 <= len(text):
			found = chineseSeverity(text[i : i+6])
			i++
		default:
			i++
		}
		if found > worst {
			worst, at = found, start
		}
	}
	return worst, at
}

func chineseSeverity(word []byte) severity {
	switch string(word) {
	case "错误", "失败", "异常", "超时", "拒绝":
		return failure
	case "警告":
		return warning
	}
	return calm
}

// wordSeverity judges text[start:end], unless it is part of a file name or an identifier.
func wordSeverity(text []byte, start, end int) severity {
	word, after := text[start:end], text[end:]
	if start > 0 && strings.IndexByte("/_-", text[start-1]) >= 0 ||
		len(after) > 1 && strings.IndexByte("/_-.", after[0]) >= 0 && isLetter(after[1]) {
		return calm
	}
	if len(after) > 0 && after[0] == ':' && (bytes.HasSuffix(word, []byte("Error")) || bytes.HasSuffix(word, []byte("Exception"))) {
		return failure
	}
	var lower [10]byte
	if len(word) > len(lower) {
		return calm
	}
	for i, b := range word {
		lower[i] = b | 0x20
	}
	switch string(lower[:len(word)]) {
	case "error", "errored", "fail", "failed", "failure", "failing", "fatal", "panic", "exception", "traceback",
		"critical", "denied", "refused", "unhealthy", "crashed", "timed", "aborted":
		return failure
	case "warn", "warning", "timeout", "degraded":
		return warning
	}
	return calm
}
