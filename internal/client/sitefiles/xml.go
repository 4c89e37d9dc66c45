package sitefiles

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/net/html/charset"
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

func (r *reader) parse(data []byte) (element, error) {
	decoder := newDecoder(data)
	references := bytes.Count(data, []byte("&"))
	var root element
	for {
		token, err := decoder.Token()
		switch token := token.(type) {
		case xml.Directive:
			longest := declareEntities(decoder, token)
			err = r.spend(references*longest, 0)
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

// declareEntities returns the length of the longest. One entity cannot hold another.
func declareEntities(decoder *xml.Decoder, doctype xml.Directive) (longest int) {
	for _, match := range entityDeclaration.FindAllSubmatch(doctype, -1) {
		text := string(match[2]) + string(match[3])
		decoder.Entity[string(match[1])] = text
		longest = max(longest, len(text))
	}
	return longest
}

// withoutContent drops the parser's words, which quote what follows a bare '&' or '<': often part of a password.
func withoutContent(err error) error {
	syntax, ok := errors.AsType[*xml.SyntaxError](err)
	if !ok {
		return err
	}
	return fmt.Errorf("line %d is not well-formed XML: close every tag, write & as &amp; and < as &lt;, and save the file as UTF-8", syntax.Line)
}

func newDecoder(data []byte) *xml.Decoder {
	decoder := xml.NewDecoder(transform.NewReader(bytes.NewReader(data), unicode.BOMOverride(transform.Nop)))
	decoder.Entity = map[string]string{}
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToUpper(label), "UTF-16") {
			return input, nil // BOMOverride has decoded it
		}
		return charset.NewReaderLabel(label, input)
	}
	return decoder
}
