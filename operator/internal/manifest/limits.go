package manifest

import (
	"fmt"
	"regexp"
	"slices"
)

const (
	// maxBytes bounds all input together.
	maxBytes = 32 << 20
	// maxDepth bounds the nesting of an object, the lists around it included.
	maxDepth = 100
)

var (
	// quantityFields hold a quantity, or a map of them.
	quantityFields = []string{"requests", "limits", "overhead", "podFixed", "hard", "max", "min", "default", "defaultRequest", "maxLimitRequestRatio", "sizeLimit", "divisor"}
	// Parsing a quantity takes time and memory in proportion to its exponent.
	wildQuantity = regexp.MustCompile(`^\s*[+-]?([0-9.]*[eE][+-]?0*[1-9][0-9]{2,}\s*$|[0-9.]{65})`)
)

// vet enforces the limits that decoding relies on.
func vet(value any, field string, quantity bool, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("it is nested more than %d deep, which is the limit", maxDepth)
	}
	switch v := value.(type) {
	case string:
		if quantity && wildQuantity.MatchString(v) {
			return fmt.Errorf("%.80s: %.80q is out of range: use at most 64 digits and an exponent below 100", field, v)
		}
	case []any:
		for _, item := range v {
			if err := vet(item, field, false, depth+1); err != nil {
				return err
			}
		}
	case map[string]any:
		for key, item := range v {
			if err := vet(item, key, quantity || slices.Contains(quantityFields, key), depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}
