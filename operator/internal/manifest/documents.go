package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
)

// A document is a piece of the input that has not been parsed yet.
type document struct {
	text   []byte
	isJSON bool
	// notJSON says why a text that begins like JSON is read as YAML.
	notJSON error
}

// documents splits a file as apimachinery's YAMLOrJSONDecoder does. That one
// parses each document as it goes, which would be too early for the limits.
func documents(data []byte) iter.Seq2[document, error] {
	return func(yield func(document, error) bool) {
		var notJSON error
		if bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
			whole, decoder := data, json.NewDecoder(bytes.NewReader(data))
			for count := 0; notJSON == nil; count++ {
				switch notJSON = decoder.Decode(&unparsed{}); {
				case errors.Is(notJSON, io.EOF):
					return
				case notJSON == nil:
					text := data[:len(data)-len(whole[decoder.InputOffset():])]
					if data = data[len(text):]; !yield(document{text: text, isJSON: true}, nil) {
						return
					}
				case count > 1: // After one value, the rest may still be YAML.
					yield(document{}, notJSON)
					return
				case count == 1:
					if rest, after, _ := bytes.Cut(data, []byte("\n")); len(bytes.TrimSpace(rest)) == 0 {
						data = after
					}
				}
			}
		}
		start, end := 0, 0
		for line := range bytes.Lines(data) {
			if rest, separates := bytes.CutPrefix(line, []byte("---")); separates && !blank(rest) {
				yield(document{}, cmp.Or(notJSON, fmt.Errorf("invalid Yaml document separator: %.80s", bytes.TrimSpace(rest))))
				return
			} else if separates && end > start {
				if !yield(document{text: data[start:end], notJSON: notJSON}, nil) {
					return
				}
				start, notJSON = end+len(line), nil
			}
			end += len(line)
		}
		if end > start {
			yield(document{text: data[start:], notJSON: notJSON}, nil)
		}
	}
}

// unparsed has a decoder check a value's syntax and find its end, and no more.
type unparsed struct{}

func (*unparsed) UnmarshalJSON([]byte) error { return nil }

// blank reports whether a line of YAML has nothing but a comment.
func blank(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) == 0 || line[0] == '#'
}
