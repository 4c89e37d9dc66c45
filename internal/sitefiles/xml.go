package sitefiles

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

type element struct {
	XMLName  xml.Name
	Attrs    []xml.Attr `xml:",any,attr"`
	Children []element  `xml:",any"`
	Text     string     `xml:",chardata"`
}

func (e element) child(name string) (element, bool) {
	for _, child := range e.Children {
		if child.XMLName.Local == name {
			return child, true
		}
	}
	return element{}, false
}

// field returns a child's text or an attribute: Hadoop takes either form.
func (e element) field(name string) string {
	if child, ok := e.child(name); ok {
		return child.Text
	}
	for _, attr := range e.Attrs {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}

var entityDeclaration = regexp.MustCompile(`<!ENTITY\s+(\S+)\s+(?:"([^"]*)"|'([^']*)')`)

func parse(data []byte) (element, error) {
	decoder := newDecoder(data)
	var root element
	for {
		token, err := decoder.Token()
		switch token := token.(type) {
		case xml.Directive:
			for _, match := range entityDeclaration.FindAllSubmatch(token, -1) {
				if text := string(match[2]) + string(match[3]); len(text) <= maxEntityBytes {
					decoder.Entity[string(match[1])] = text
				}
			}
		case xml.StartElement:
			if root.XMLName.Local != "" {
				return root, fmt.Errorf("<%s> follows the end of <%s>", token.Name.Local, root.XMLName.Local)
			}
			err = decoder.DecodeElement(&root, &token)
		}
		switch {
		case errors.Is(err, io.EOF) && root.XMLName.Local == "":
			return root, errors.New("it holds no XML")
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return root, withoutContent(err)
		}
	}
}

const maxEntityBytes = 1024

// withoutContent keeps the text after a bare '&' or '<' out of the message: it is often part of a password.
func withoutContent(err error) error {
	syntax, ok := errors.AsType[*xml.SyntaxError](err)
	if !ok {
		return err
	}
	message := "a tag is malformed or not closed (in a value, write '<' as &lt;)"
	switch {
	case strings.HasPrefix(syntax.Msg, "invalid character entity"):
		message = "an '&' starts no known entity: write it as &amp;"
	case strings.HasPrefix(syntax.Msg, "unexpected EOF"):
		message = "the file ends too early"
	case syntax.Msg == "invalid UTF-8":
		message = "it is not UTF-8: save it so, or name its encoding in the <?xml?> declaration"
	}
	return &xml.SyntaxError{Line: syntax.Line, Msg: message}
}

func newDecoder(data []byte) *xml.Decoder {
	// A byte order mark decides; without one, the declaration does.
	var marked bool
	for _, mark := range []string{"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"} {
		marked = marked || bytes.HasPrefix(data, []byte(mark))
	}
	var decoding transform.Transformer = transform.Nop
	switch {
	case marked:
		decoding = unicode.BOMOverride(transform.Nop)
	case bytes.HasPrefix(data, []byte("<\x00")):
		decoding, marked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder(), true
	case bytes.HasPrefix(data, []byte("\x00<")):
		decoding, marked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder(), true
	}
	decoder := xml.NewDecoder(transform.NewReader(bytes.NewReader(data), decoding))
	decoder.Entity = map[string]string{}
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		if marked {
			return input, nil
		}
		encoding, err := htmlindex.Get(label)
		if err != nil {
			return nil, errors.New("unknown encoding: save the file as UTF-8")
		}
		return encoding.NewDecoder().Reader(input), nil
	}
	return decoder
}
