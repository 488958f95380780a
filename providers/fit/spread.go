package fit

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

// spreadRule is a hard topology spread constraint.
type spreadRule struct {
	key        string
	maxSkew    int64
	minDomains int
	selector   labels.Selector
	// self says that the shape's own pods count towards the skew.
	self                           bool
	honoursAffinity, honoursTaints bool
}

func (s *Shape) parseSpread(constraints []corev1.TopologySpreadConstraint) []spreadRule {
	var parsed []spreadRule
	for _, c := range constraints {
		if c.WhenUnsatisfiable != corev1.DoNotSchedule {
			continue
		}
		selector := s.parseSelector(c.LabelSelector)
		// Older API servers leave matchLabelKeys for the scheduler to merge.
		for _, key := range c.MatchLabelKeys {
			if value, ok := s.Labels[key]; ok {
				if requirement, err := labels.NewRequirement(key, selection.Equals, []string{value}); err == nil {
					selector = selector.Add(*requirement)
				}
			}
		}
		if selector.Empty() {
			selector = labels.Nothing() // The scheduler counts no pod for an empty selector.
		}
		parsed = append(parsed, spreadRule{
			key: c.TopologyKey, maxSkew: int64(c.MaxSkew), minDomains: int(ptr.Deref(c.MinDomains, 1)),
			selector: selector, self: selector.Matches(s.Labels),
			honoursAffinity: ptr.Deref(c.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor) == corev1.NodeInclusionPolicyHonor,
			honoursTaints:   ptr.Deref(c.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore) == corev1.NodeInclusionPolicyHonor,
		})
	}
	return parsed
}

// counts reports whether the scheduler takes the node into account for this rule.
func (r *spreadRule) counts(s *Shape, n *Node) bool {
	for i := range s.spread {
		if _, ok := n.domain(s.spread[i].key); !ok {
			return false
		}
	}
	return (!r.honoursAffinity || s.rules.selects(n.object)) && (!r.honoursTaints || s.rules.tolerates(n.object))
}

// domainSets keeps the domains of spread rules among one list of nodes.
type domainSets map[domainsKey]sets.Set[string]

// domainsKey is all that spreadRule.counts depends on, and the rule's own key.
type domainsKey struct {
	rules                          *rules
	key, allKeys                   string
	honoursAffinity, honoursTaints bool
}

// among returns a rule's domains. The caller must not change the set.
func (d domainSets) among(nodes []*Node, s *Shape, rule *spreadRule) sets.Set[string] {
	key := domainsKey{rules: s.rules, key: rule.key, honoursAffinity: rule.honoursAffinity, honoursTaints: rule.honoursTaints}
	for i := range s.spread {
		key.allKeys += s.spread[i].key + " "
	}
	if d[key] == nil {
		domains := sets.New[string]()
		for _, n := range nodes {
			if rule.counts(s, n) {
				domain, _ := n.domain(rule.key)
				domains.Insert(domain)
			}
		}
		d[key] = domains
	}
	return d[key]
}

// countSpread sets up the placer's skews for a cluster that has the given domains and machines.
// Each of prospects adds its zone, or like domain, as if it had a node already.
func (p *placer) countSpread(c *Cluster, domainsOf func(*Shape, *spreadRule) sets.Set[string], machines, prospects []*Node) {
	p.skews = p.skews[:0]
	for i := range p.spread {
		k := newSkew(&p.spread[i], domainsOf(p.Shape, &p.spread[i]))
		p.skews = append(p.skews, k)
		for _, n := range machines {
			k.include(p.Shape, n, 0)
		}
		for _, n := range prospects {
			if k.self && k.key != corev1.LabelHostname {
				k.include(p.Shape, n, 0)
			}
		}
		for pod, n := range c.matching(term{selector: k.selector, namespaces: []string{p.Namespace}}) {
			domain, _ := n.domain(k.key)
			if _, known := k.get(domain); !known || pod.Terminating || !k.counts(p.Shape, n) {
				continue
			}
			if pod.Bound {
				k.add(domain, 1)
			} else {
				k.nominated[domain]++
			}
			if p.displaces(pod.Shape) {
				p.doubt = "topology spread over pods that it may preempt"
			}
		}
		for _, sibling := range p.claims {
			for n, chunks := range sibling.on {
				if k.self {
					k.include(p.Shape, n, chunks)
				}
			}
		}
	}
}
