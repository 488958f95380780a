package manifest

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"

	strictjson "sigs.k8s.io/json"
)

// cutItems takes a list apart, so that one which is too large to parse at once can be read an item at a time.
// head is the list without its items. Each item is a document that holds a list of one. ok is false for anything but a list.
func cutItems(d document) (head document, items iter.Seq[document], ok bool) {
	if d.isJSON {
		return cutJSONItems(d.text)
	}
	return cutYAMLItems(d.text)
}

func cutJSONItems(text []byte) (head document, items iter.Seq[document], ok bool) {
	var list struct {
		APIVersion string          `json:"apiVersion"`
		Kind       string          `json:"kind"`
		Items      json.RawMessage `json:"items"`
	}
	if strictjson.UnmarshalCaseSensitivePreserveInts(text, &list) != nil || !bytes.HasPrefix(list.Items, []byte("[")) {
		return document{}, nil, false
	}
	decoder := json.NewDecoder(bytes.NewReader(list.Items))
	list.Items = []byte("[]")
	text, _ = json.Marshal(list) // Strings always encode.
	return document{text: text, isJSON: true}, func(yield func(document) bool) {
		// The syntax has been checked, so there is no error but at the end.
		_, _ = decoder.Token()
		for item := (json.RawMessage{}); decoder.More() && decoder.Decode(&item) == nil; {
			if !yield(document{text: slices.Concat([]byte("["), item, []byte("]")), isJSON: true}) {
				return
			}
		}
	}, true
}

// cutYAMLItems goes by indentation, and knows only the block style that kubectl writes.
// A cut within quotes or brackets leaves them open, so it gives an error and not another meaning.
func cutYAMLItems(text []byte) (head document, items iter.Seq[document], ok bool) {
	key, start := -1, 0
	for line := range bytes.Lines(text) {
		if rest, found := bytes.CutPrefix(line, []byte("items:")); key < 0 && found && blank(rest) && !bytes.HasPrefix(rest, []byte("#")) {
			key = start
		} else if key >= 0 && !blank(line) {
			break
		}
		start += len(line)
	}
	indent := indentOf(text[start:])
	if key < 0 || !startsItem(text[start:], indent) {
		return document{}, nil, false
	}
	end := start
	for line := range bytes.Lines(text[start:]) {
		if indentOf(line) <= indent && !blank(line) && !startsItem(line, indent) {
			break
		}
		end += len(line)
	}
	return document{text: slices.Concat(text[:key], []byte("items: []\n"), text[end:])}, func(yield func(document) bool) {
		from, at := start, start
		for line := range bytes.Lines(text[start:end]) {
			if at > from && startsItem(line, indent) {
				if !yield(document{text: text[from:at]}) {
					return
				}
				from = at
			}
			at += len(line)
		}
		yield(document{text: text[from:end]})
	}, true
}

// blank reports whether a line of YAML has nothing but a comment.
func blank(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) == 0 || line[0] == '#'
}

func indentOf(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " ")) }

func startsItem(line []byte, indent int) bool {
	return indentOf(line) == indent && len(line) > indent && line[indent] == '-' && (len(line) == indent+1 || line[indent+1] <= ' ')
}
