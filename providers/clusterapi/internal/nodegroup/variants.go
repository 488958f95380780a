package nodegroup

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-operator/headroom/providers/clusterapi/internal/annotations"
)

// This file keeps the label values, such as zones, in which a group's nodes differ from the observed one.

const (
	// maxVariants bounds the label combinations that are remembered. One is no longer expected when
	// variantPatience nodes for each combination have arrived without it, so only maxRecent nodes matter.
	maxVariants     = 8
	variantPatience = 3
	maxRecent       = maxVariants * variantPatience
)

// variantsAfter returns a group's variants once more nodes, given newest first, have arrived.
// Variants are stored as differences: the old ones from the last observation's labels, and the result from after.
func variantsAfter(last *annotations.ObservedNode, arrivals []*Member, after map[string]string) (variants []annotations.Variant) {
	for age, m := range arrivals {
		variants = withVariant(variants, differences(m.firstLabels(), after, m.Node.Name), age)
	}
	variants = withVariant(variants, differences(last.Labels, after, ""), len(arrivals))
	for _, v := range last.Variants {
		variants = withVariant(variants, differences(labels.Merge(last.Labels, v.Labels), after, ""), v.Age+len(arrivals))
	}
	return variants
}

// addMissedVariants adds those of the recent nodes, given newest first, that their arrival did not leave in the
// observation: it came just before a restart or during one, or the node got the label afterwards.
func (g *Group) addMissedVariants(next *annotations.ObservedNode, recent []*Member) {
	next.Variants = slices.Clone(next.Variants)
	for age, m := range recent {
		found := differences(m.firstLabels(), next.Labels, m.Node.Name)
		// Another value of a declared label is a fault of that node.
		maps.DeleteFunc(found, func(key, _ string) bool { return labels.Set(g.Settings.Labels).Has(key) && !g.varies(key) })
		next.Variants = withVariant(next.Variants, found, age)
	}
	slices.SortStableFunc(next.Variants, func(a, b annotations.Variant) int { return cmp.Compare(a.Age, b.Age) })
}

// firstLabels returns the node's labels, each with the first value that it was seen to have on a Ready node.
func (m *Member) firstLabels() map[string]string {
	m.record.firstLabels = labels.Merge(m.Node.Labels, m.record.firstLabels)
	return m.record.firstLabels
}

// differences returns those of a node's labels that have another value in from. One that holds the node's name is never repeated.
func differences(of, from map[string]string, node string) map[string]string {
	found := map[string]string{}
	for key, value := range from {
		if other, ok := of[key]; ok && other != value && (node == "" || !strings.Contains(other, node)) {
			found[key] = other
		}
	}
	return found
}

// withVariant appends a variant, if it is new and there is room for it beside the observed node.
func withVariant(variants []annotations.Variant, found map[string]string, age int) []annotations.Variant {
	if len(found) == 0 || len(variants) >= maxVariants-1 || slices.ContainsFunc(variants, func(v annotations.Variant) bool { return maps.Equal(v.Labels, found) }) {
		return variants
	}
	return append(variants, annotations.Variant{Labels: found, Age: age})
}

// varies reports whether the group's nodes have had different values for a label.
func (g *Group) varies(key string) bool {
	return g.observed != nil && slices.ContainsFunc(g.observed.Variants, func(v annotations.Variant) bool { return labels.Set(v.Labels).Has(key) })
}
