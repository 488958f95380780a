package suite

import (
	"context"
	"fmt"
	"slices"
)

// history returns every value that the group's replicas has had until now.
func (g *Group) history() []int {
	g.f.T.Helper()
	sizes, err := g.Sizes(g.f.T.Context())
	g.f.Check(err)
	return sizes
}

// AwaitSize waits until the group's replicas is size.
func (g *Group) AwaitSize(size int) {
	g.f.T.Helper()
	g.AwaitSizeBetween(size, size)
}

// AwaitSizeBetween waits until the group's replicas is from least to most.
func (g *Group) AwaitSizeBetween(least, most int) {
	g.f.T.Helper()
	g.f.Eventually(func(ctx context.Context) error {
		sizes, err := g.Sizes(ctx)
		if err == nil && (sizes[len(sizes)-1] < least || sizes[len(sizes)-1] > most) {
			return fmt.Errorf("group %s has had sizes %v, want it to reach %d to %d", g.Spec.Name, sizes, least, most)
		}
		return err
	})
}

// WantSizes checks every value that the group's replicas has had until now. It
// does not wait, so first wait for the status that says the operator is done.
func (g *Group) WantSizes(want ...int) {
	g.f.T.Helper()
	if sizes := g.history(); !slices.Equal(sizes, want) {
		g.f.T.Fatalf("group %s has had sizes %v, want %v", g.Spec.Name, sizes, want)
	}
}

// WantOnlyShrunkAfter checks that a group began with some sizes and has only shrunk since, in whatever steps.
func (g *Group) WantOnlyShrunkAfter(first ...int) {
	g.f.T.Helper()
	if sizes := g.history(); len(sizes) < len(first) || !slices.Equal(sizes[:len(first)], first) ||
		!slices.IsSortedFunc(sizes[len(first)-1:], func(a, b int) int { return b - a }) {
		g.f.T.Fatalf("group %s has had sizes %v, want %v and then no growth", g.Spec.Name, sizes, first)
	}
}
