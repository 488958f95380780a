// Package annotations reads and writes the annotations of a node group: the
// Settings that an administrator gives, and the Stored state that Headroom keeps
// there. It works on plain maps and does no I/O.
package annotations

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/headroom-operator/headroom/crds"
)

const maxDuration = 30 * 24 * time.Hour

// reader reads annotations and keeps the first error.
type reader struct {
	annotations map[string]string
	err         error
}

func (r *reader) fail(key, fix string) {
	value := r.annotations[key]
	r.err = cmp.Or(r.err, fmt.Errorf("annotation %s is %.60q: %s", key, value, fix))
}

func (r *reader) text(key string) string { return Clean(r.annotations[key]) }

func (r *reader) whole(key string, least int64) int64 {
	if r.text(key) == "" {
		return 0
	}
	n, err := strconv.ParseInt(r.text(key), 10, 32)
	if err != nil || n < least {
		r.fail(key, fmt.Sprintf("give a whole number from %d to %d", least, math.MaxInt32))
		return 0
	}
	return n
}

func (r *reader) decimal(key string) float64 {
	n, ok := crds.ParsePrice(r.text(key))
	if !ok && r.text(key) != "" {
		r.fail(key, "give a plain number such as 0.38")
	}
	return n
}

func (r *reader) boolean(key string) *bool {
	switch text := strings.ToLower(r.text(key)); text {
	case "true", "false":
		return new(text == "true")
	case "":
	default:
		r.fail(key, `give "true" or "false"`)
	}
	return nil
}

func (r *reader) duration(key string) time.Duration {
	d, err := time.ParseDuration(strings.ToLower(strings.Join(strings.Fields(r.text(key)), "")))
	if r.text(key) != "" && (err != nil || d <= 0 || d > maxDuration) {
		r.fail(key, fmt.Sprintf("give a time such as 45m, of more than zero and at most %s", maxDuration))
		return 0
	}
	return d
}

func (r *reader) list(key string) []string {
	items := CommaList(r.text(key))
	if len(items) > maxListItems {
		r.fail(key, fmt.Sprintf("give at most %d entries", maxListItems))
		return nil
	}
	return items
}

// CommaList splits a list at commas and line breaks, and drops empty entries.
func CommaList(text string) []string {
	var items []string
	for _, item := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		if item = Clean(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Clean drops what editors and people leave around a value.
func Clean(text string) string { return strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")) }

// ValidLabel reports whether the API server would accept the label.
func ValidLabel(key, value string) bool {
	return len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(value)) == 0
}
