package screen

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// modifiers are the bits that xterm sends, less one.
type modifiers int

const (
	shift modifiers = 1 << iota
	alt
	ctrl
)

var modifierNames = map[string]modifiers{
	"s": shift, "shift": shift,
	"a": alt, "m": alt, "alt": alt, "meta": alt,
	"c": ctrl, "ctrl": ctrl, "control": ctrl,
}

// characterKeys send one character.
var characterKeys = map[string]rune{
	"enter": '\r', "return": '\r', "cr": '\r', "tab": '\t', "space": ' ',
	"escape": esc, "esc": esc, "backspace": del, "bs": del,
}

// letterKeys send a sequence that ends in a letter.
var letterKeys = map[string]byte{
	"up": 'A', "down": 'B', "right": 'C', "left": 'D', "end": 'F', "home": 'H',
	"f1": 'P', "f2": 'Q', "f3": 'R', "f4": 'S',
}

// numberedKeys send CSI n ~.
var numberedKeys = map[string]int{
	"insert": 2, "delete": 3, "del": 3, "pageup": 5, "pgup": 5, "pagedown": 6, "pgdn": 6,
	"f5": 15, "f6": 17, "f7": 18, "f8": 19, "f9": 20, "f10": 21, "f11": 23, "f12": 24,
}

// Key returns what a terminal in the given modes sends for a key: a name such
// as Enter, Up or F5, or one character, after any of Ctrl, Alt and Shift.
// "Ctrl+C", "ctrl-c", "C-c", "<C-c>" and "^C" are the same key.
func Key(name string, modes Modes) ([]byte, error) {
	held, key := splitKey(name)
	lower := strings.TrimPrefix(strings.ToLower(key), "arrow")
	if final, ok := letterKeys[lower]; ok {
		return letterKey(final, held, modes), nil
	}
	if number, ok := numberedKeys[lower]; ok {
		if held != 0 {
			return fmt.Appendf(nil, "\x1b[%d;%d~", number, held+1), nil
		}
		return fmt.Appendf(nil, "\x1b[%d~", number), nil
	}
	char, ok := characterKeys[lower]
	if !ok && utf8.RuneCountInString(key) == 1 {
		char, _ = utf8.DecodeRuneInString(key)
		ok = true
	}
	if !ok {
		return nil, fmt.Errorf("unknown key %q: use one character, Enter, Tab, Escape, Backspace, Space, Up, Down, Left, Right, "+
			"Home, End, PageUp, PageDown, Insert, Delete or F1 to F12, after any of Ctrl+, Alt+ and Shift+", name)
	}
	sent, ok := characterKey(char, held)
	if !ok {
		return nil, fmt.Errorf("a terminal has no code for the key %q", name)
	}
	return sent, nil
}

func splitKey(name string) (held modifiers, key string) {
	key = name
	if len(key) > 2 && key[0] == '<' && key[len(key)-1] == '>' {
		key = key[1 : len(key)-1]
	}
	if len(key) == 2 && key[0] == '^' {
		return ctrl, key[1:]
	}
	for {
		end := strings.IndexAny(key, "+-")
		if end <= 0 || modifierNames[strings.ToLower(key[:end])] == 0 {
			return held, key
		}
		held |= modifierNames[strings.ToLower(key[:end])]
		key = key[end+1:]
	}
}

func letterKey(final byte, held modifiers, modes Modes) []byte {
	switch isFunctionKey := final >= 'P'; {
	case held != 0:
		return fmt.Appendf(nil, "\x1b[1;%d%c", held+1, final)
	case modes.AppCursor, isFunctionKey:
		return []byte{esc, 'O', final}
	default:
		return []byte{esc, '[', final}
	}
}

func characterKey(char rune, held modifiers) (sent []byte, ok bool) {
	if held&alt != 0 {
		sent = append(sent, esc)
	}
	switch upper := unicode.ToUpper(char); {
	case held&shift != 0 && char == '\t':
		return append(sent, "\x1b[Z"...), true
	case held&ctrl == 0 && held&shift != 0:
		char = upper
	case held&ctrl == 0, char < ' ':
	case char == ' ', upper >= '@' && upper <= '_':
		char = upper & 0x1F
	case char == '?':
		char = del
	case char == del:
		char = '\b'
	default:
		return nil, false
	}
	return utf8.AppendRune(sent, char), true
}
