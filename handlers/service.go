package handlers

import "encoding/json"

// Service is an object that other plugins use as ctx.<Name>. Each member is
// served as the method "<service>.<member>" and returns a promise, which
// resolves to undefined for a nil result.
type Service struct {
	Name    string   `json:"name"`
	Members []Member `json:"members"`
}

// Member is one function of a [Service].
type Member struct {
	Name string `json:"name"`
	// Params names the positional parameters, which arrive as one object. The
	// one named "owner", or the "owner" in "options", becomes [Call.Owner].
	// An AbortSignal, alone or as the
	// "signal" of an options object, ends the handler's context.
	Params []string `json:"params"`
	// Paged members resolve to an async iterable. Run returns a [Page], and is
	// called again with the argument "cursor" until a page has none.
	Paged bool `json:"paged,omitempty"`
	// OrderBy and IsSecret are as in [Method].
	OrderBy  string                                      `json:"-"`
	IsSecret func(call *Call, args json.RawMessage) bool `json:"-"`
	Run      Handler                                     `json:"-"`
}

// Page is one step of a paged [Member].
type Page struct {
	Items  []any `json:"items"`
	Cursor any   `json:"cursor,omitempty"`
}

// Bytes reaches the other plugin as a Buffer.
type Bytes []byte

// MarshalJSON tags the base64 text so that the adapter can tell it from a string.
func (b Bytes) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string][]byte{"$bytes": append([]byte{}, b...)})
}

func (s Service) methods() []Method {
	methods := make([]Method, len(s.Members))
	for i, member := range s.Members {
		methods[i] = Method{Name: s.Name + "." + member.Name, OrderBy: member.OrderBy, IsSecret: member.IsSecret, Run: member.Run}
	}
	return methods
}
