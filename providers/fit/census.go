package fit

import (
	"maps"
	"slices"
)

// census keeps, by namespace, each shape's placer as it is before anything is placed.
// Counting the pods that a shape minds is most of a plan's work, and between two
// plans few of them change.
type census map[string]map[*Shape]*placer

// newPlacer returns a placer that has counted the pods which the shape minds.
func (c *Cluster) newPlacer(shape *Shape) *placer {
	p := c.census[shape.Namespace][shape]
	if p == nil {
		p = &placer{Shape: shape, namespaces: c.namespaces, certain: unbounded}
		p.countAntiAffinity(c)
		p.countAffinity(c)
		p.countSpread(c, c.index.domainsOf, nil, nil)
		if !shape.looksAbroad() {
			put(c.census, shape.Namespace, shape, p)
		}
	}
	return p.clone()
}

// podChanged drops the counts that a pod of this shape can be part of.
func (c census) podChanged(pod *Shape, all namespaceLabels) {
	namespaces := append(repelsIn(pod), pod.Namespace)
	if slices.Contains(namespaces, "") {
		namespaces = slices.Collect(maps.Keys(c))
	}
	for _, namespace := range namespaces {
		maps.DeleteFunc(c[namespace], func(s *Shape, _ *placer) bool { return s.minds(pod, all) })
	}
}

// minds reports whether a pod of the other shape may bear on where this one goes.
func (s *Shape) minds(other *Shape, all namespaceLabels) bool {
	return s.repels(other, all) || other.repels(s, all) || len(s.affinity) > 0 && s.drawnTo(other, all) ||
		slices.ContainsFunc(s.spread, func(r spreadRule) bool { return r.selector.Matches(other.Labels) })
}

// looksAbroad reports whether a term of the shape's may match pods of another namespace.
func (s *Shape) looksAbroad() bool {
	abroad := func(t term) bool { return t.inNamespaces != nil || !slices.Equal(t.namespaces, []string{s.Namespace}) }
	return slices.ContainsFunc(s.affinity, abroad) || slices.ContainsFunc(s.antiAffinity, abroad)
}

// clone is for a placer of the census, which no run has linked to others or placed anything with.
func (p *placer) clone() *placer {
	cloneTallies := func(tallies []*tally) (clones []*tally) {
		for _, t := range tallies {
			clones = append(clones, &tally{key: t.key, count: maps.Clone(t.count)})
		}
		return clones
	}
	clone := *p
	clone.avoid, clone.near, clone.skews = cloneTallies(p.avoid), cloneTallies(p.near), nil
	for _, k := range p.skews {
		own := *k
		own.count = maps.Clone(k.count)
		clone.skews = append(clone.skews, &own)
	}
	if clone.gathers {
		clone.marks = slices.Clone(clone.near)
	}
	return &clone
}
