package constraint

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-operator/headroom/providers/fit/internal/ledger"
	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

// Changes adds to the ledger's those that reach beyond one node.
type Changes struct {
	ledger.Changes
	// Serial counts the times that changes have been taken, so that a planner can tell if it has missed some.
	Serial int
	// recounted holds the shapes whose counts of pods have been dropped.
	// recountedIn holds their namespaces.
	recounted        sets.Set[*shape.Shape]
	recountedIn      sets.Set[string]
	storage, devices bool
}

func newChanges(serial int) *Changes {
	return &Changes{Serial: serial, recounted: sets.New[*shape.Shape](), recountedIn: sets.New[string]()}
}

// TakeChanges returns what has changed since it was last called.
func (c *Cache) TakeChanges() *Changes {
	changes := c.changes
	changes.Changes = c.ledger.TakeChanges()
	changes.devices = c.Devices().TakeChanged() || changes.devices
	if c.changes = newChanges(changes.Serial + 1); changes.devices || changes.All {
		clear(c.claimsTried)
	}
	return changes
}

// Recounts reports whether a change that has yet to be taken is one to the pods that some shape counts.
func (c *Cache) Recounts() bool { return len(c.changes.recounted) > 0 }

// MayAffect reports false if no shape of the namespace is affected, and it has the same pods.
func (c *Changes) MayAffect(namespace string) bool {
	return c.storage || c.devices || c.Namespaces.Has(namespace) || c.recountedIn.Has(namespace)
}

// Affect reports whether the rules may now say something else about the shape, on a node that has not changed.
func (c *Changes) Affect(s *shape.Shape) bool {
	return c.recounted.Has(s) || c.devices && ClaimsDevices(s) ||
		len(shape.Mounts(s))+len(shape.NewVolumes(s)) > 0 && (c.storage || c.Namespaces.Has(s.Namespace))
}

// Related reports whether placing pods of one shape can change what the rules say about the other, on another node.
func (c *Cache) Related(a, b *shape.Shape) bool {
	oneNode := func(m shape.Mount) bool { return m.OneNode }
	switch {
	case a == b || c.selects(a, b) || c.selects(b, a):
		return true
	case len(shape.NewVolumes(a)) > 0 && len(shape.NewVolumes(b)) > 0:
		return true
	case a.Namespace == b.Namespace && slices.ContainsFunc(shape.Mounts(a), oneNode) && slices.ContainsFunc(shape.Mounts(b), oneNode):
		return true
	}
	return ClaimsDevices(a) && ClaimsDevices(b) && c.mayShareDevices(a, b)
}

// selects reports whether the anti-affinity or the topology spread of a counts pods of b.
func (c *Cache) selects(a, b *shape.Shape) bool {
	return slices.ContainsFunc(shape.Parsed[antiAffinityTerms](a), func(t term) bool { return t.matches(b, c.View) }) ||
		a.Namespace == b.Namespace && slices.ContainsFunc(shape.Parsed[[]spreadConstraint](a), func(k spreadConstraint) bool { return k.selector.Matches(b.Labels) })
}

// Reaches reports whether the shape can be Related to one of another namespace for a reason of its own.
func Reaches(s *shape.Shape) bool {
	return ClaimsDevices(s) || len(shape.NewVolumes(s)) > 0 || leavesNamespace(shape.Parsed[antiAffinityTerms](s), s)
}

// RepelledNamespaces returns the namespaces that the shape's anti-affinity names, and whether it selects others by label.
func RepelledNamespaces(s *shape.Shape) (named []string, byLabel bool) {
	named = repelledNamespaces(s)
	return named, slices.Contains(named, anyNamespace)
}
