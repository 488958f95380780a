package crds

import (
	"strconv"
	"strings"
)

const maxPrice = 1e12

// ParsePrice reads an hourly price, or a cap on one. ok is false unless the text is a number from 0 to 1e12.
// Spaces around it are ignored.
func ParsePrice(text string) (price float64, ok bool) {
	price, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")), 64)
	if err != nil || !(price >= 0 && price <= maxPrice) {
		return 0, false
	}
	return price, true
}
