package constraint

import (
	"iter"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/headroom-operator/headroom/providers/fit/internal/ledger"
	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

// spreadRule is topology spread with DoNotSchedule. It is the one rule under which placing a pod
// can make room for others, so the planner asks for its limit separately, through Allowance.
type spreadRule struct{}

type spreadConstraint struct {
	key        string
	maxSkew    int64
	minDomains int
	selector   labels.Selector
	// allKeys has the keys of all the pod's constraints. A node that lacks one counts for none.
	allKeys []string
	// self says that the shape's own pods count towards the skew.
	self                           bool
	honoursAffinity, honoursTaints bool
}

func (spreadRule) Fields(pod *corev1.Pod) *corev1.PodSpec {
	if len(pod.Spec.TopologySpreadConstraints) == 0 {
		return nil
	}
	return &corev1.PodSpec{TopologySpreadConstraints: pod.Spec.TopologySpreadConstraints}
}

func (spreadRule) Parse(s *shape.Shape, fields *corev1.PodSpec) any {
	var parsed []spreadConstraint
	var keys []string
	for _, c := range fields.TopologySpreadConstraints {
		if c.WhenUnsatisfiable != corev1.DoNotSchedule {
			continue
		}
		selector := parseSelector(s, c.LabelSelector)
		// Older API servers leave matchLabelKeys for the scheduler to merge.
		for _, key := range c.MatchLabelKeys {
			if requirement, err := labels.NewRequirement(key, selection.Equals, []string{s.Labels[key]}); err == nil && s.Labels.Has(key) {
				selector = selector.Add(*requirement)
			}
		}
		if selector.Empty() {
			selector = labels.Nothing() // The scheduler counts no pod for an empty selector.
		}
		keys = append(keys, c.TopologyKey)
		parsed = append(parsed, spreadConstraint{
			key: c.TopologyKey, maxSkew: int64(c.MaxSkew), minDomains: int(ptr.Deref(c.MinDomains, 1)),
			selector: selector, self: selector.Matches(s.Labels),
			honoursAffinity: ptr.Deref(c.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor) == corev1.NodeInclusionPolicyHonor,
			honoursTaints:   ptr.Deref(c.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore) == corev1.NodeInclusionPolicyHonor,
		})
	}
	if parsed == nil {
		return nil
	}
	for i := range parsed {
		parsed[i].allKeys = keys
	}
	return parsed
}

func (spreadRule) start(c *Checker) filter {
	if !c.Spreads() {
		return nil
	}
	return &c.spread
}

func (c *spreadConstraint) labelled(n *ledger.Node) bool {
	return !slices.ContainsFunc(c.allKeys, func(key string) bool { _, ok := n.Domain(key); return !ok })
}

// counts reports whether the scheduler takes the node into account for this constraint of s.
// For a node that admits s, that is the same as labelled.
func (c *spreadConstraint) counts(s *shape.Shape, n *ledger.Node) bool {
	f := shape.Filter(s)
	return c.labelled(n) && (!c.honoursAffinity || f.Selects(n.Object())) && (!c.honoursTaints || f.Untolerated(n.Object()) == "")
}

// domainSets caches the domains of spread constraints, among all nodes but the excluded.
type domainSets struct {
	excluded sets.Set[string]
	known    map[domainsKey]sets.Set[string]
}

// domainsKey is all that a constraint's domains depend on, besides the nodes.
type domainsKey struct {
	filter                         *shape.NodeFilter
	key, allKeys                   string
	honoursAffinity, honoursTaints bool
}

func newDomainSets(excluded ...string) *domainSets {
	return &domainSets{sets.New(excluded...), map[domainsKey]sets.Set[string]{}}
}

// domainsWithout returns the domains of all nodes but those. Most plans ask for the same as the last.
func (c *Cache) domainsWithout(withheld []string) *domainSets {
	if len(withheld) == 0 {
		return c.domains
	}
	if without := newDomainSets(withheld...); !c.lastStaying.excluded.Equal(without.excluded) {
		*c.lastStaying = *without
	}
	return c.lastStaying
}

// of returns a constraint's domains. The caller must not change the set.
func (d *domainSets) of(s *shape.Shape, c *spreadConstraint, view *ledger.View) sets.Set[string] {
	key := domainsKey{shape.Filter(s), c.key, strings.Join(c.allKeys, " "), c.honoursAffinity, c.honoursTaints}
	if d.known[key] == nil {
		domains := sets.New[string]()
		for _, n := range view.Nodes() {
			if domain, _ := n.Domain(c.key); c.counts(s, n) && !d.excluded.Has(n.Name()) {
				domains.Insert(domain)
			}
		}
		d.known[key] = domains
	}
	return d.known[key]
}

type spread struct {
	skews []*skew
	// doubt says why the count cannot be promised, which makes Available Unknown.
	doubt string
}

// countSpread counts the shape's skews over the given domains and those of the machines, which
// are on the way or to be bought. A prospect is the next node of a group that could be bought from.
// Its zone counts as if it had a node already, so that the plan buys in empty zones too.
func (c *Cache) countSpread(s *shape.Shape, domains *domainSets, machines, prospects []*Node) (sp spread) {
	constraints := shape.Parsed[[]spreadConstraint](s)
	for i := range constraints {
		shared := domains.of(s, &constraints[i], c.View)
		k := &skew{spreadConstraint: &constraints[i], count: map[string]int64{}, shared: shared, domains: len(shared), nominated: map[string]int64{}}
		sp.skews = append(sp.skews, k)
		for _, n := range machines {
			k.include(s, n, 0)
		}
		for _, n := range prospects {
			if k.self && k.key != corev1.LabelHostname {
				k.include(s, n, 0)
			}
		}
		for pod, n := range (&term{selector: k.selector, namespaces: []string{s.Namespace}}).pods(c.View) {
			domain, _ := n.Domain(k.key)
			if _, known := k.get(domain); !known || pod.Terminating || !k.counts(s, n) {
				continue
			}
			if pod.Bound {
				k.add(domain, 1)
			} else {
				k.nominated[domain]++
			}
			if shape.Displaces(s, pod.Shape) {
				sp.doubt = "topology spread over pods that it may preempt"
			}
		}
	}
	return sp
}

// include adds pods to the node's domain, if the node counts. With 0 it only adds the domain.
func (k *skew) include(s *shape.Shape, n *Node, pods int64) {
	if domain, _ := n.Domain(k.key); k.counts(s, n.Node) {
		k.add(domain, pods)
	}
}

func (sp spread) clone() spread {
	sp.skews = slices.Clone(sp.skews)
	for i, k := range sp.skews {
		sp.skews[i] = new(*k)
		sp.skews[i].count = maps.Clone(k.count)
	}
	return sp
}

func (sp *spread) selects(pod *shape.Shape) bool {
	return slices.ContainsFunc(sp.skews, func(k *skew) bool { return k.selector.Matches(pod.Labels) })
}

// limit sets none, because the planner asks Allowance instead.
func (*spread) limit(*Node) int64 { return unlimited }

func (sp *spread) obstacle(n *Node) string {
	for _, k := range sp.skews {
		if _, ok := n.Domain(k.key); !ok {
			return "its nodes lack the label " + k.key + " that the pod spreads over"
		}
	}
	return ""
}

func (sp *spread) placed(n *Node, pods int64) {
	for _, k := range sp.skews {
		if domain, _ := n.Domain(k.key); k.self {
			k.add(domain, pods)
		}
	}
}

func (sp *spread) allowance(n *ledger.Node) int64 {
	most := unlimited
	for _, k := range sp.skews {
		most = min(most, k.allowance(n))
	}
	return most
}

// Spreads reports whether the shape has topology spread.
func (c *Checker) Spreads() bool { return len(c.spread.skews) > 0 }

// Allowance returns how many pods topology spread lets onto the node now.
func (c *Checker) Allowance(n *Node) int64 { return c.spread.allowance(n.Node) }

// WidestSpread picks the constraint whose domains the planner fills in turn. That is one that counts
// the shape's own pods, and it prefers any other key to the hostname. It returns the key, and what
// Allowance would return under that constraint alone. The function is nil if there is no such constraint.
func (c *Checker) WidestSpread() (key string, allowance func(*Node) int64) {
	for _, k := range c.spread.skews {
		if k.self && (allowance == nil || key == corev1.LabelHostname) {
			key, allowance = k.key, func(n *Node) int64 { return k.allowance(n.Node) }
		}
	}
	return key, allowance
}

// SpreadCounts reports whether the shape's topology spread would take a machine into account.
func (c *Checker) SpreadCounts(n *Node) bool {
	return slices.ContainsFunc(c.spread.skews, func(k *skew) bool { return k.counts(c.shape, n.Node) })
}

// AddMachine makes a new machine's domains count for the shape's spread.
func (c *Checker) AddMachine(n *Node) {
	for _, k := range c.spread.skews {
		k.include(c.shape, n, 0)
	}
}

// RecountSpread counts the shape's spread afresh, for the cluster as it will be: without the
// withheld nodes, with the machines and the prospects' zones, and with the pods placed so far.
func (c *Checker) RecountSpread(machines, prospects []*Node, placed iter.Seq2[*Node, int64]) {
	if c.cycle.staying == nil {
		c.cycle.staying = c.cycle.domainsWithout(c.cycle.withheld)
	}
	c.spread = c.cycle.countSpread(c.shape, c.cycle.staying, machines, prospects)
	for n, pods := range placed {
		for _, k := range c.spread.skews {
			if k.self {
				k.include(c.shape, n, pods)
			}
		}
	}
}
