package handlers

import (
	"errors"
	"fmt"
)

// Code names a kind of failure. Features declare their own beside these.
type Code string

// Codes that several features share.
const (
	CodeInvalidArgs              Code = "INVALID_ARGS"
	CodeInvalidConfig            Code = "INVALID_CONFIG"
	CodeNoAgent                  Code = "NO_AGENT"
	CodeSandboxDenied            Code = "SANDBOX_DENIED"
	CodePermissionServiceMissing Code = "PERMISSION_SERVICE_MISSING"
	CodeAborted                  Code = "ABORTED"
	CodeInternal                 Code = "INTERNAL"
)

// Error is a failure with a code. The model reads it as "CODE: message".
type Error struct {
	Code Code
	Err  error
}

// Errorf formats an [Error] as [fmt.Errorf] does.
func Errorf(code Code, format string, args ...any) error {
	return &Error{code, fmt.Errorf(format, args...)}
}

func (e *Error) Error() string { return e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// CodeOf returns the outermost code in err's chain, or "".
func CodeOf(err error) Code {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.Code
	}
	return ""
}
