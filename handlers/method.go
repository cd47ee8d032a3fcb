package handlers

import (
	"context"
	"encoding/json"

	jsonv1 "github.com/go-json-experiment/json/v1"
)

// Handler serves one call. Its context ends when the caller aborts, when the
// handler returns, and when the host goes away.
type Handler func(ctx context.Context, call *Call, args json.RawMessage) (any, error)

// Method is one RPC method.
type Method struct {
	Name string
	// OrderBy names a string argument. Calls of one owner with the same value
	// of it run one after another, in the order of arrival, across methods.
	OrderBy string
	// IsSecret says whether the arguments must stay out of recorded transcripts.
	IsSecret func(call *Call, args json.RawMessage) bool
	Run      Handler
}

// Handle adapts a typed function. Unlike a tool's, its arguments come from
// code, so they are decoded without a schema and unknown keys are ignored.
func Handle[A, R any](run func(context.Context, *Call, A) (R, error)) Handler {
	return func(ctx context.Context, call *Call, raw json.RawMessage) (any, error) {
		var args A
		if len(raw) > 0 {
			if err := jsonv1.Unmarshal(raw, &args); err != nil {
				return nil, &Error{CodeInvalidArgs, err}
			}
		}
		return run(ctx, call, args)
	}
}

// Command is a slash command, served as the method "command/<name>".
type Command struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Hint shows the person what may follow the name.
	Hint string                                                              `json:"hint,omitempty"`
	Run  func(ctx context.Context, call *Call, input string) (string, error) `json:"-"`
}

func (c Command) method() Method {
	type args struct {
		Input string `json:"input"`
	}
	return Method{Name: "command/" + c.Name, Run: Handle(func(ctx context.Context, call *Call, a args) (string, error) {
		return c.Run(ctx, call, a.Input)
	})}
}
