// Package render writes reports for terminals. Whatever came from a cluster or a
// file passes through Safe, so that it stays text.
package render

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// Colour is an ANSI colour code.
type Colour string

// The colours in use.
const (
	Plain  Colour = ""
	Bold   Colour = "1"
	Red    Colour = "31"
	Green  Colour = "32"
	Yellow Colour = "33"
)

// Safe writes control characters, and others that do not print, as escapes.
func Safe(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return safe.String()
}

// IsTerminal reports whether out is a terminal that understands escapes.
func IsTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Page is text being put together.
type Page struct {
	text     strings.Builder
	coloured bool
}

// NewPage returns a page that has colour if out is a terminal, unless NO_COLOR is set.
func NewPage(out io.Writer) *Page {
	return &Page{coloured: IsTerminal(out) && os.Getenv("NO_COLOR") == ""}
}

func (p *Page) String() string { return p.text.String() }

func (p *Page) paint(colour Colour, text string) string {
	if !p.coloured || colour == Plain {
		return text
	}
	return "\x1b[" + string(colour) + "m" + text + "\x1b[0m"
}

// Linef adds one line.
func (p *Page) Linef(format string, args ...any) {
	p.text.WriteString(Safe(fmt.Sprintf(format, args...)) + "\n")
}

// gap sets what follows apart from what came before, if anything did.
func (p *Page) gap() {
	if p.text.Len() > 0 {
		p.text.WriteString("\n")
	}
}

// Cell is one field of a table.
type Cell struct {
	Text   string
	Colour Colour
}

// Cells returns a cell without colour for each value.
func Cells(values ...any) []Cell {
	row := make([]Cell, len(values))
	for i, value := range values {
		row[i].Text = fmt.Sprint(value)
	}
	return row
}

// Table adds rows in columns. It is not text/tabwriter, which counts colour codes as width.
func (p *Page) Table(indent string, rows [][]Cell) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(Safe(cell.Text)))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			text := Safe(cell.Text)
			line.WriteString(p.paint(cell.Colour, text) + strings.Repeat(" ", widths[i]-utf8.RuneCountInString(text)+3))
		}
		p.text.WriteString(indent + strings.TrimRight(line.String(), " ") + "\n")
	}
}

// Count returns a number with its noun.
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Some lists the first few names, and counts the rest.
func Some(names []string) string {
	const most = 3
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// Notes adds what limits the worth of a report.
func (p *Page) Notes(notes []string) {
	if len(notes) > 0 {
		p.gap()
	}
	for _, note := range notes {
		p.Linef("Note: %s", note)
	}
}

// Section adds a titled table, unless it is empty.
func (p *Page) Section(title string, rows [][]Cell) {
	if len(rows) > 0 {
		p.gap()
		p.text.WriteString(p.paint(Bold, Safe(title)) + "\n")
		p.Table("  ", rows)
	}
}
