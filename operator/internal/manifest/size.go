package manifest

import (
	"bytes"
	"errors"
	"regexp"

	"go.yaml.in/yaml/v3"
)

// size is what it takes to parse a text. A value is an item of a list, or a key with its value.
type size struct{ bytes, values, depth int }

// sizeOf needs no parser. It counts the punctuation without which YAML and JSON can have no
// further value. Strings and comments may have such marks too, so it can only count too many.
func sizeOf(text []byte) size {
	s := size{bytes: len(text)}
	for i, c := range text {
		switch c {
		case ',', '[', '{':
			s.values++
		case '-', '?', ':':
			if i+1 == len(text) || text[i+1] <= ' ' || text[i+1] > '~' { // Some line breaks are not ASCII.
				s.values++
			}
		}
	}
	return s
}

// A tag directive is an alias too: the parser copies its prefix into each tag that uses it.
var tagDirective = regexp.MustCompile(`(^\x{feff}*|[\n\x{85}\x{2028}\x{2029}])%TAG[ \t]`)

// aliased returns how much the aliases of a YAML document add to it, without expanding them.
func aliased(text []byte) (size, error) {
	if bytes.Contains(text, []byte("%TAG")) && tagDirective.Match(text) {
		return size{}, errors.New("it has a %TAG directive, which no manifest needs: remove that")
	}
	if !bytes.ContainsRune(text, '&') || !bytes.ContainsRune(text, '*') {
		return size{}, nil
	}
	var root yaml.Node
	if err := yaml.Unmarshal(text, &root); err != nil {
		return size{}, err
	}
	e := expansion{anchors: map[*yaml.Node]size{}}
	e.added.depth = e.measure(&root).depth
	return e.added, e.err
}

type expansion struct {
	anchors map[*yaml.Node]size
	added   size
	err     error
}

// measure returns the size of a node with its aliases expanded.
func (e *expansion) measure(node *yaml.Node) size {
	if node.Alias != nil {
		s, complete := e.anchors[node.Alias]
		if !complete {
			e.err = errors.New("an anchor has an alias of itself within it: remove that")
		}
		e.added = e.added.plus(s)
		return s
	}
	s := size{bytes: len(node.Value), values: len(node.Content)}
	if node.Kind == yaml.MappingNode {
		s.values /= 2
	}
	for _, child := range node.Content {
		inner := e.measure(child)
		inner.depth++
		s = s.plus(inner)
	}
	if node.Anchor != "" {
		e.anchors[node] = s
	}
	return s
}

// plus saturates above every limit, since nested aliases multiply.
func (s size) plus(other size) size {
	const most = 2 * maxBytes
	return size{min(s.bytes+other.bytes, most), min(s.values+other.values, most), max(s.depth, other.depth)}
}
