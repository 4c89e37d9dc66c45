package terminal

import (
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf16"
	"unicode/utf8"
)

// PrintJSON writes one line of JSON through JSONWriter.
func PrintJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(JSONWriter(out))
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// JSONWriter escapes the hidden runes that JSON allows as they are. Each write must be whole lines of JSON.
func JSONWriter(out io.Writer) io.Writer { return jsonWriter{out} }

type jsonWriter struct{ out io.Writer }

func (w jsonWriter) Write(lines []byte) (int, error) {
	escaped := make([]byte, 0, len(lines))
	for _, r := range string(lines) {
		if r == '\n' || !Hidden(r) {
			escaped = utf8.AppendRune(escaped, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	if _, err := w.out.Write(escaped); err != nil {
		return 0, err
	}
	return len(lines), nil
}
