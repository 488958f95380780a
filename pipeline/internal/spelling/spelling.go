// Package spelling reads names as people type them, and shows their text back safely.
package spelling

import (
	"strconv"
	"strings"
)

const (
	maxQuoted = 80
	maxSlips  = 3
)

var separators = strings.NewReplacer("-", "", "_", "", " ", "", "\ufeff", "")

// Nearest returns the name closest to text. exact says that they differ only in
// case, spaces, hyphens and underscores.
func Nearest(text string, names []string) (nearest string, exact bool) {
	text = fold(text)
	text = text[:min(len(text), maxQuoted)]
	least := -1
	for _, name := range names {
		if d := distance(text, fold(name)); least < 0 || d < least {
			nearest, least = name, d
		}
	}
	return nearest, least == 0
}

// Close reports whether text is within a few slips of name.
func Close(text, name string) bool { return distance(fold(text), fold(name)) <= maxSlips }

func fold(text string) string { return separators.Replace(strings.ToLower(strings.TrimSpace(text))) }

// distance is the Levenshtein distance, in bytes.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			substitute := diagonal
			if a[i] != b[j] {
				substitute++
			}
			diagonal = row[j+1]
			row[j+1] = min(substitute, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// Quote returns a user's text in quotes, escaped and cut to a length fit for a message.
func Quote(text string) string {
	if len(text) > maxQuoted {
		return strconv.Quote(text[:maxQuoted]) + "..."
	}
	return strconv.Quote(text)
}
