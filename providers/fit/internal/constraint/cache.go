package constraint

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-operator/headroom/providers/fit/internal/ledger"
	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

// sweepEvery is the number of whole plans after which the cache drops its unused lists
// of nodes. Otherwise it would keep those of shapes that no longer exist.
const sweepEvery = 100

// Cache owns all that the rules derive from a ledger and keep between plans. The
// ledger's events keep it right, so it changes how fast a plan is and nothing else.
type Cache struct {
	*ledger.View
	ledger               *ledger.Ledger
	changes              *Changes
	admitted             map[*shape.NodeFilter]*admittedNodes
	overlaps             map[[2]*shape.NodeFilter]bool
	domains, lastStaying *domainSets
	// counts is by namespace, and under anyNamespace for shapes that count the pods of others. Counting pods is most of a plan's work, and few change between plans.
	counts map[string]map[*shape.Shape]*podCounts
	// repellers holds the shapes of pods with anti-affinity, by the namespaces that it covers.
	repellers map[string]map[*shape.Shape]bool
	// claimsTried has, for each node that the filter admits, how many pods have had the claims tried there without a problem.
	claimsTried map[claimsKey][]uint16
	storage     storageCache
	plans       int
}

// podCounts is the state of the rules that count pods all over the cluster.
type podCounts struct {
	affinity     affinity
	antiAffinity antiAffinity
	spread       spread
	// nodesChanged says that spread must be counted again, since its domains may be others.
	nodesChanged bool
	lastUsed     int // The number of the plan.
}

// NewCache returns a cache that follows an empty ledger.
func NewCache(l *ledger.Ledger) *Cache {
	c := &Cache{
		View: &l.View, ledger: l, changes: newChanges(0), claimsTried: map[claimsKey][]uint16{},
		admitted: map[*shape.NodeFilter]*admittedNodes{}, overlaps: map[[2]*shape.NodeFilter]bool{}, domains: newDomainSets(), lastStaying: newDomainSets(),
		counts: map[string]map[*shape.Shape]*podCounts{}, repellers: map[string]map[*shape.Shape]bool{},
	}
	l.Notify(c)
	return c
}

// countPods returns a copy of the shape's counts, for a plan to change.
func (c *Cache) countPods(s *shape.Shape) podCounts {
	namespace := s.Namespace
	if leavesNamespace(shape.Parsed[affinityTerms](s), s) || leavesNamespace(shape.Parsed[antiAffinityTerms](s), s) {
		namespace = anyNamespace
	}
	counts := c.counts[namespace][s]
	if counts == nil {
		counts = &podCounts{affinity: c.countAffinity(s), antiAffinity: c.countAntiAffinity(s), nodesChanged: true}
	}
	if counts.nodesChanged {
		counts = &podCounts{affinity: counts.affinity, antiAffinity: counts.antiAffinity, spread: c.countSpread(s, c.domains, nil, nil)}
		put(c.counts, namespace, s, counts)
	}
	counts.lastUsed = c.plans
	return podCounts{affinity: counts.affinity.clone(), antiAffinity: counts.antiAffinity.clone(), spread: counts.spread.clone()}
}

// NodeChanged implements ledger.Listener. It tests the one node against each list, which is cheaper than a new search.
func (c *Cache) NodeChanged(n *ledger.Node) {
	for f, list := range c.admitted {
		list.nodes = ledger.Include(list.nodes, n, n.Object() != nil && f.Admits(n.Object()))
	}
	delete(c.storage.attached, n)
	c.dropNodeSets()
	for _, pod := range n.Pods() {
		c.dropCountsOf(pod.Shape)
	}
	for _, counts := range c.counts {
		for _, k := range counts {
			k.nodesChanged = true
		}
	}
}

// NamespaceChanged implements ledger.Listener.
func (c *Cache) NamespaceChanged(name string) {
	delete(c.counts, name)
	hasPods := c.HasPods(name)
	maps.DeleteFunc(c.counts[anyNamespace], func(s *shape.Shape, _ *podCounts) bool { return hasPods || s.Namespace == name })
}

// PodChanged implements ledger.Listener. It drops the counts that such a pod can be part of.
// inUse says whether the ledger still has a pod of that shape.
func (c *Cache) PodChanged(pod *shape.Shape, inUse bool) {
	for _, namespace := range repelledNamespaces(pod) {
		if inUse {
			put(c.repellers, namespace, pod, true)
		} else if delete(c.repellers[namespace], pod); len(c.repellers[namespace]) == 0 {
			delete(c.repellers, namespace)
		}
	}
	c.changes.devices = c.changes.devices || ClaimsDevices(pod)
	c.dropCountsOf(pod)
}

// Without returns a cache for a what-if, in which the rules do not count the pods that keep those nodes. It takes no events.
func (c *Cache) Without(nodes sets.Set[string]) *Cache {
	without := *c
	without.changes = newChanges(0)
	without.View, without.counts = c.View.Without(nodes), make(map[string]map[*shape.Shape]*podCounts, len(c.counts))
	for namespace, counts := range c.counts {
		without.counts[namespace] = maps.Clone(counts)
	}
	for name := range nodes {
		for _, pod := range c.Node(name).Pods() {
			if pod.KeepsNode() {
				without.dropCountsOf(pod.Shape)
			}
		}
	}
	return &without
}

func (c *Cache) dropCountsOf(pod *shape.Shape) {
	namespaces := repelledNamespaces(pod)
	if slices.Contains(namespaces, anyNamespace) {
		namespaces = slices.Collect(maps.Keys(c.counts))
	} else {
		namespaces = append(namespaces, pod.Namespace, anyNamespace)
	}
	for _, namespace := range namespaces {
		maps.DeleteFunc(c.counts[namespace], func(s *shape.Shape, counts *podCounts) bool {
			outdated := counts.affinity.satisfiedBy(pod) || counts.antiAffinity.conflictsWith(pod) || s.Namespace == pod.Namespace && counts.spread.selects(pod)
			if outdated {
				c.changes.recounted.Insert(s)
				c.changes.recountedIn.Insert(s.Namespace)
			}
			return outdated
		})
	}
}

// Sweep drops what is no longer used. Call it only after a plan in which every buffer took part,
// since Changes knows of a shape only for as long as its counts are kept.
func (c *Cache) Sweep() {
	c.Devices().PlanDone()
	maps.DeleteFunc(c.counts, func(_ string, counts map[*shape.Shape]*podCounts) bool {
		maps.DeleteFunc(counts, func(_ *shape.Shape, k *podCounts) bool { return k.lastUsed < c.plans })
		return len(counts) == 0
	})
	if c.plans++; c.plans%sweepEvery == 0 {
		maps.DeleteFunc(c.admitted, func(_ *shape.NodeFilter, list *admittedNodes) bool { return c.plans-list.lastUsed > sweepEvery })
		c.dropNodeSets()
	}
}

func (c *Cache) dropNodeSets() {
	clear(c.overlaps)
	clear(c.claimsTried)
	clear(c.domains.known)
	clear(c.lastStaying.known)
}

func put[V any](byNamespace map[string]map[*shape.Shape]V, namespace string, s *shape.Shape, value V) {
	if byNamespace[namespace] == nil {
		byNamespace[namespace] = map[*shape.Shape]V{}
	}
	byNamespace[namespace][s] = value
}
