package constraint

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

// otherValue stands for every value that no selector names. No real label can have it.
const otherValue = "*"

// readLabels holds the keys that some selectors read, each with the values that they tell apart. A nil set means all.
type readLabels map[string]sets.Set[string]

func (read readLabels) add(selector labels.Selector) {
	requirements, _ := selector.Requirements()
	for i := range requirements {
		r := &requirements[i]
		switch values, known := read[r.Key()]; {
		case r.Operator() == selection.GreaterThan || r.Operator() == selection.LessThan:
			read[r.Key()] = nil
		case !known:
			read[r.Key()] = sets.New(r.ValuesUnsorted()...)
		case values != nil:
			values.Insert(r.ValuesUnsorted()...)
		}
	}
}

// copyTo adds to kept as much of a pod's labels as the selectors can see.
func (read readLabels) copyTo(kept, all labels.Set) {
	for key, value := range all {
		if values, known := read[key]; known && (values == nil || values.Has(value)) {
			kept[key] = value
		} else if known && !kept.Has(key) {
			kept[key] = otherValue
		}
	}
}

// Merger gives one shape to pods that differ only in labels which no rule reads, such as
// the index of a Job's pod. It lasts for one plan.
type Merger struct {
	cache *Cache
	// bySpec holds the shapes of those buffers that some rule constrains.
	bySpec map[shape.Spec][]*shape.Shape
	// read is by namespace, and has what the rules read once the namespace is in complete.
	read     map[string]readLabels
	complete sets.Set[string]
	merged   map[*shape.Shape]*shape.Shape
	// last is the latest result among the shapes that differ only in their labels. It saves a digest for each.
	last map[shape.Spec]*shape.Shape
	// own and kept are memory for reduced.
	own  readLabels
	kept labels.Set
}

// NewMerger returns a merger that must be told of every buffer and selector before it is used.
func (c *Cache) NewMerger() *Merger {
	return &Merger{
		cache: c, bySpec: map[shape.Spec][]*shape.Shape{}, read: map[string]readLabels{}, complete: sets.New[string](),
		merged: map[*shape.Shape]*shape.Shape{}, last: map[shape.Spec]*shape.Shape{}, own: readLabels{}, kept: labels.Set{},
	}
}

// AddBuffer takes in the shape of one of the plan's buffers.
func (m *Merger) AddBuffer(s *shape.Shape) {
	if shape.Constrained(s) {
		m.bySpec[shape.SpecOf(s)] = append(m.bySpec[shape.SpecOf(s)], s)
	}
}

// AddSelector takes in a selector, other than a rule's, that the plan matches a namespace's pods against.
func (m *Merger) AddSelector(namespace string, selector labels.Selector) {
	if m.read[namespace] == nil {
		m.read[namespace] = readLabels{}
	}
	m.read[namespace].add(selector)
}

// Merged returns the shape that stands for s and for all that no rule can tell from it. That is a buffer's if
// there is one, so that the pods count in its topology spread.
func (m *Merger) Merged(s *shape.Shape) *shape.Shape {
	if m.merged[s] == nil {
		reduced, buffers := m.reduced(s), m.bySpec[shape.SpecOf(s)]
		alike := slices.DeleteFunc(slices.Clone(buffers), func(b *shape.Shape) bool { return m.reduced(b) != reduced })
		switch {
		case len(alike) == 0:
			m.merged[s] = reduced
		case slices.Contains(alike, s):
			m.merged[s] = s
		default:
			m.merged[s] = slices.MinFunc(alike, func(a, b *shape.Shape) int { return cmp.Compare(shape.ID(a), shape.ID(b)) })
		}
	}
	return m.merged[s]
}

// reduced returns the shape without the labels that no rule reads.
func (m *Merger) reduced(s *shape.Shape) *shape.Shape {
	clear(m.own)
	for _, t := range shape.Parsed[affinityTerms](s) {
		m.own.add(t.selector)
	}
	for _, c := range shape.Parsed[[]spreadConstraint](s) {
		m.own.add(c.selector)
	}
	clear(m.kept)
	m.own.copyTo(m.kept, s.Labels)
	m.readIn(s.Namespace).copyTo(m.kept, s.Labels)
	spec := shape.SpecOf(s)
	if last := m.last[spec]; last == nil || !maps.Equal(last.Labels, m.kept) {
		m.last[spec] = shape.Relabelled(s, maps.Clone(m.kept))
	}
	return m.last[spec]
}

// readIn returns what is read of a namespace's pods by others. Among the rules, only anti-affinity looks at pods that are not bound.
func (m *Merger) readIn(namespace string) readLabels {
	if m.complete.Has(namespace) {
		return m.read[namespace]
	}
	seen := sets.New[shape.Spec]()
	add := func(s *shape.Shape) {
		terms := shape.Parsed[antiAffinityTerms](s)
		if len(terms) == 0 || seen.Has(shape.SpecOf(s)) {
			return
		}
		seen.Insert(shape.SpecOf(s))
		for _, t := range terms {
			if t.covers(namespace, m.cache.View) {
				m.AddSelector(namespace, t.selector)
			}
		}
	}
	for _, covered := range [...]string{namespace, anyNamespace} {
		for s := range m.cache.repellers[covered] {
			add(s)
		}
	}
	for _, shapes := range m.bySpec {
		add(shapes[0])
	}
	for _, s := range m.cache.Daemons() {
		add(s)
	}
	m.complete.Insert(namespace)
	return m.read[namespace]
}
