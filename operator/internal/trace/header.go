package trace

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
)

// The header must be within so many lines and bytes of the top.
const maxHeaderLine, maxHeaderBytes = 100, 256 << 10

// header says how the rows are laid out.
type header struct {
	// line counts from 1, and offset is where that line begins.
	line, offset        int
	separator           rune
	start, end, columns int
}

// findHeader takes the first line that names both columns, so that a title or a sep= line above it does no harm.
func findHeader(top []byte) (header, error) {
	if len(top) < maxHeaderBytes && len(bytes.TrimSpace(top)) == 0 {
		return header{}, errors.New("it is empty: it needs the header start,end and a row for each pod")
	}
	h, first := header{line: 1}, ""
	for text := range bytes.Lines(top) {
		for _, h.separator = range ",;\t|" {
			names, err := h.reader(bytes.NewReader(top[h.offset:])).Read()
			if err != nil {
				continue
			}
			for i := range names {
				names[i] = strings.ToLower(trim(names[i]))
			}
			if h.start, h.end, h.columns = slices.Index(names, "start"), slices.Index(names, "end"), len(names); h.start < 0 || h.end < 0 {
				continue
			}
			if slices.Contains(names[h.start+1:], "start") || slices.Contains(names[h.end+1:], "end") {
				return h, fmt.Errorf("the header %s has start or end twice: rename the column that is not meant", quote(strings.Join(names, ",")))
			}
			return h, nil
		}
		if line := trim(string(text)); first == "" && line != "" {
			first = fmt.Sprintf("line %d is %s", h.line, quote(line))
		}
		if h.line, h.offset = h.line+1, h.offset+len(text); h.line > maxHeaderLine {
			break
		}
	}
	if bytes.IndexByte(top, 0) >= 0 {
		return h, errors.New("it is not text in UTF-8, or in UTF-16 with a byte order mark: save it as CSV UTF-8, or unpack it if it is compressed")
	}
	return h, fmt.Errorf("none of the first %d lines names the columns start and end (%s): add the header start,end, or rename the columns", maxHeaderLine, first)
}

func (h header) reader(in io.Reader) *csv.Reader {
	r := csv.NewReader(in)
	// With tabs, trimming would swallow empty fields.
	r.Comma, r.TrimLeadingSpace, r.FieldsPerRecord, r.ReuseRecord = h.separator, h.separator != '\t', -1, true
	return r
}

// trim also drops what cannot be seen, and the apostrophe with which a spreadsheet keeps a number as text.
func trim(field string) string {
	return strings.TrimFunc(field, func(r rune) bool {
		return unicode.IsSpace(r) || r == '\'' || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r)
	})
}

func quote(text string) string { return fmt.Sprintf("%.60q", text) }
