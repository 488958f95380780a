package manifest

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"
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
		if !yaml.IsJSONBuffer(data) {
			yamlDocuments(data, nil, yield)
			return
		}
		decoder := json.NewDecoder(bytes.NewReader(data))
		for count := 0; ; count++ {
			rest := data[decoder.InputOffset():]
			var text json.RawMessage
			switch err := decoder.Decode(&text); {
			case err == nil:
				if yield(document{text: text, isJSON: true}, nil) {
					continue
				}
			case errors.Is(err, io.EOF):
			case count == 0:
				yamlDocuments(data, err, yield)
			case count == 1: // After one value, the rest may still be YAML.
				yamlDocuments(bytes.TrimPrefix(bytes.TrimLeft(rest, " \t"), []byte("\n")), err, yield)
			default:
				yield(document{}, err)
			}
			return
		}
	}
}

func yamlDocuments(data []byte, notJSON error, yield func(document, error) bool) {
	// Without a final line feed, the reader loses a last line that just fills its buffer.
	in := io.Reader(bytes.NewReader(data))
	if len(data) > 0 && data[len(data)-1] != '\n' {
		in = io.MultiReader(in, strings.NewReader("\n"))
	}
	for reader := yaml.NewYAMLReader(bufio.NewReader(in)); ; notJSON = nil {
		text, err := reader.Read()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				yield(document{}, cmp.Or(notJSON, err))
			}
			return
		}
		if !yield(document{text: text, notJSON: notJSON}, nil) {
			return
		}
	}
}
