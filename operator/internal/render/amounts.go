package render

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const (
	none     = "-"
	barWidth = 10
)

// bar is full only when all is ready, and empty only when nothing is.
func bar(ready, wanted int64) string {
	var filled int64
	if ready > 0 && ready >= wanted {
		filled = barWidth
	} else if ready > 0 {
		filled = max(ready*barWidth/wanted, 1)
	}
	return strings.Repeat("█", int(filled)) + strings.Repeat("░", barWidth-int(filled))
}

func decimal(value float64, places int) string {
	scale := math.Pow10(places)
	return strconv.FormatFloat(math.Round(value*scale)/scale, 'f', -1, 64)
}

func amount(list corev1.ResourceList, name corev1.ResourceName) string {
	quantity := list[name]
	value := quantity.AsApproximateFloat64()
	if value == 0 {
		return none
	}
	if name != corev1.ResourceMemory && name != corev1.ResourceEphemeralStorage && !strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) {
		return decimal(value, 3)
	}
	units := []string{"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"}
	for ; value >= 1024 && len(units) > 1; units = units[1:] {
		value /= 1024
	}
	return decimal(value, 1) + units[0]
}

// gpus adds up the devices of any vendor whose name ends in gpu.
func gpus(list corev1.ResourceList) string {
	var sum int64
	for name, quantity := range list {
		if strings.HasSuffix(string(name), "gpu") {
			sum += quantity.Value()
		}
	}
	if sum == 0 {
		return none
	}
	return strconv.FormatInt(sum, 10)
}

func amounts(list corev1.ResourceList) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(list)) {
		parts = append(parts, string(name)+" "+amount(list, name))
	}
	return strings.Join(parts, ", ")
}

// money has no currency, since prices have none.
func money(value float64) string {
	switch {
	case value == 0:
		return none
	case value < 0.1:
		return strconv.FormatFloat(value, 'f', 4, 64)
	default:
		return strconv.FormatFloat(value, 'f', 2, 64)
	}
}
