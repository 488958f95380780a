package manifest

import (
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
)

// docs/limits.md states these.
const (
	// All input together, with its aliases expanded.
	maxBytes   = 32 << 20
	maxValues  = 5_000_000
	maxObjects = 100_000
	// One object. The API server takes none of more than 3 MiB, which leaves room for comments and indentation.
	maxObjectBytes  = 8 << 20
	maxObjectValues = 500_000
	// maxDepth bounds the nesting of an object, the lists around it included.
	maxDepth = 100
	// The parts of the objects that are kept, in all and of one. Each may become a struct of 400 bytes.
	maxParts       = 750_000
	maxObjectParts = 100_000
	// A plan works on each buffer, with each LimitRange and ResourceQuota of its namespace.
	maxBuffers  = 10_000
	maxPolicies = 100
)

const passLess = "which is the limit: pass only the buffers and what they refer to"

var errTooDeep = fmt.Errorf("it is nested more than %d deep, which is the limit", maxDepth)

// budget is how much has been read so far.
type budget struct {
	size
	objects, parts, buffers int
	// policies counts by namespace.
	policies map[string]int
}

func (b *budget) add(s size) error {
	switch b.size = b.plus(s); {
	case b.bytes > maxBytes:
		return fmt.Errorf("the input is larger than %d MiB, %s", maxBytes>>20, passLess)
	case b.values > maxValues:
		return fmt.Errorf("the input has more than %d values, %s", maxValues, passLess)
	}
	return nil
}

func (b *budget) addObject() error {
	if b.objects++; b.objects > maxObjects {
		return fmt.Errorf("the input has more than %d documents and items, %s", maxObjects, passLess)
	}
	return nil
}

// addToPlan counts the kinds that multiply a plan's work.
func (b *budget) addToPlan(object metav1.Object) error {
	switch o := object.(type) {
	case *crds.CapacityBuffer:
		if b.buffers++; b.buffers > maxBuffers {
			return fmt.Errorf("the input has more than %d buffers, which is the limit: plan for some at a time", maxBuffers)
		}
	case *corev1.LimitRange:
		return b.addPolicies(o.Namespace, max(len(o.Spec.Limits), 1))
	case *corev1.ResourceQuota:
		return b.addPolicies(o.Namespace, 1)
	}
	return nil
}

func (b *budget) addPolicies(namespace string, count int) error {
	if b.policies == nil {
		b.policies = map[string]int{}
	}
	if b.policies[namespace] += count; b.policies[namespace] > maxPolicies {
		return fmt.Errorf("its namespace has more than %d ResourceQuotas and items of LimitRanges, which is the limit: merge them", maxPolicies)
	}
	return nil
}

// keep counts an object that stays in memory.
func (b *budget) keep(object map[string]any) error {
	parts := partsOf(object)
	switch b.parts += parts; {
	case parts > maxObjectParts:
		return fmt.Errorf("it has more than %d maps and list items, which is the limit of one object: leave it out", maxObjectParts)
	case b.parts > maxParts:
		return fmt.Errorf("the objects that a plan reads have more than %d maps and list items, %s", maxParts, passLess)
	}
	return nil
}

// partsOf counts the maps and the list items in a value.
func partsOf(value any) (parts int) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			parts += max(partsOf(item), 1)
		}
	case map[string]any:
		parts++
		for _, item := range v {
			parts += partsOf(item)
		}
	}
	return parts
}

// checkObject says why so much cannot be parsed at once.
func (s size) checkObject() error {
	switch {
	case s.bytes > maxObjectBytes:
		return fmt.Errorf("it is larger than %d MiB, which is the limit of one object", maxObjectBytes>>20)
	case s.values > maxObjectValues:
		return fmt.Errorf("it has more than %d values, which is the limit of one object; commas and brackets in its strings count too", maxObjectValues)
	case s.depth > maxDepth+1: // The parser has a node for the document too.
		return errTooDeep
	}
	return nil
}

var (
	// quantityFields hold a quantity, or a map of them.
	quantityFields = []string{
		"requests", "limits", "overhead", "podFixed", "hard", "max", "min", "default", "defaultRequest", "maxLimitRequestRatio",
		"sizeLimit", "divisor", "capacity", "allocatedResources",
	}
	// Parsing a quantity takes time and memory in proportion to its exponent.
	wildQuantity = regexp.MustCompile(`^\s*[+-]?([0-9.]*[eE][+-]?0*[1-9][0-9]{2,}\s*$|[0-9.]{65})`)
)

// vet enforces the limits that decoding relies on.
func vet(value any, field string, quantity bool, depth int) error {
	if depth > maxDepth {
		return errTooDeep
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
