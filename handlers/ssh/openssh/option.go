package openssh

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"dsh-shell-sidecar/handlers/schema"
)

const maxOptionLength = 4096

// Option is one -o argument. In JSON it is "Key=value", "Key" or {"key", "value"}; only the last may hold spaces.
type Option struct {
	Key   string `json:"key"`
	Value string `json:"value,omitempty"`

	// text is the string form as given, kept because anchor markers hash the options as they were written.
	text string
}

// ParseOption reads the string form.
func ParseOption(text string) Option {
	key, value, _ := strings.Cut(text, "=")
	return Option{Key: key, Value: value, text: text}
}

type optionObject Option

// JSONSchema leaves the two forms to UnmarshalJSON: spelling them out would cost tokens in every request.
func (*Option) JSONSchema() *schema.Schema { return &schema.Schema{} }

// UnmarshalJSON takes either form.
func (o *Option) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*o = ParseOption(text)
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	*o = Option{}
	if err := decoder.Decode((*optionObject)(o)); err != nil {
		return fmt.Errorf(`an ssh option is "Key=value" or {"key", "value"} with string fields, not %.80s`, data)
	}
	return nil
}

// MarshalJSON writes the form that was read.
func (o Option) MarshalJSON() ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	var form any = optionObject(o)
	if o.text != "" {
		form = o.text
	}
	err := encoder.Encode(form)
	return out.Bytes(), err
}

// String gives the argument for -o.
func (o Option) String() string {
	if o.Value == "" {
		return o.Key
	}
	return o.Key + "=" + o.Value
}

func (o Option) is(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return strings.EqualFold(key, o.Key) })
}

// validate leaves ssh one way to read the key. Its own parser also takes quotes, spaces and line breaks there.
func (o Option) validate() error {
	switch {
	case len(o.Key)+len(o.Value) > maxOptionLength:
		return fmt.Errorf("option %.40q is longer than %d bytes", o.Key, maxOptionLength)
	case strings.ContainsFunc(o.text, unicode.IsSpace):
		return fmt.Errorf(`option %q holds whitespace: write "Key=value", or {"key", "value"} for a value with spaces`, o.text)
	case o.Key == "" || strings.ContainsFunc(o.Key, func(r rune) bool { return !isAlphanumeric(r) }):
		return fmt.Errorf("option name %q may hold only letters and digits, as in ConnectTimeout=5", o.Key)
	case strings.ContainsFunc(o.Value, unicode.IsControl):
		return fmt.Errorf("the value of option %s holds a control character", o.Key)
	}
	return nil
}

func isAlphanumeric(r rune) bool {
	return r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// harmless is an allow-list, so an option that a later OpenSSH adds needs approval.
func (o Option) harmless() bool {
	valueIs := func(values ...string) bool { return slices.Contains(values, strings.ToLower(o.Value)) }
	switch strings.ToLower(o.Key) {
	case "addressfamily", "batchmode", "bindaddress", "bindinterface", "casignaturealgorithms", "certificatefile",
		"challengeresponseauthentication", "ciphers", "compression", "connectionattempts", "connecttimeout",
		"fingerprinthash", "hostkeyalgorithms", "identitiesonly", "identityfile", "ipqos",
		"kbdinteractiveauthentication", "kexalgorithms", "loglevel", "macs", "numberofpasswordprompts",
		"passwordauthentication", "port", "preferredauthentications", "pubkeyacceptedalgorithms",
		"pubkeyacceptedkeytypes", "pubkeyauthentication", "rekeylimit", "requesttty", "requiredrsasize", "sendenv",
		"serveralivecountmax", "serveraliveinterval", "setenv", "tcpkeepalive", "visualhostkey",
		"clearallforwardings", "exitonforwardfailure":
		return true
	case "user", "hostname", "hostkeyalias":
		// These fill the %r, %h and %k of commands in the user's configuration, which a local shell runs.
		return checkName(o.Value) == nil
	case "proxyjump":
		return checkHops(o.Value) == nil
	case "stricthostkeychecking":
		return valueIs("yes", "ask")
	case "controlmaster":
		// Whether sharing is on or off, the socket's place is ours to choose.
		return valueIs("yes", "no")
	case "controlpersist", "forwardagent", "forwardx11", "permitlocalcommand", "updatehostkeys", "addkeystoagent",
		"gssapiauthentication", "gssapidelegatecredentials":
		return valueIs("no")
	case "controlpath", "escapechar", "identityagent":
		return o.Value == "none"
	}
	return false
}
