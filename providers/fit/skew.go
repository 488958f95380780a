package fit

import (
	"k8s.io/apimachinery/pkg/util/sets"
)

// skew follows one rule through a plan.
type skew struct {
	*spreadRule
	// count holds the matching pods by domain. A domain that it lacks exists if it is
	// in shared, which many shapes use; so a plan's cost follows their pods, not the nodes.
	count  map[string]int64
	shared sets.Set[string]
	// domains is how many there are in both together.
	domains int
	// nominated pods weigh on their domain, but cannot be relied on to raise the lowest.
	nominated map[string]int64
	// lowest is the least count, and atLowest the number of domains that have it; 0 means not known.
	lowest   int64
	atLowest int
}

func newSkew(rule *spreadRule, domains sets.Set[string]) *skew {
	return &skew{spreadRule: rule, count: map[string]int64{}, shared: domains, domains: len(domains), nominated: map[string]int64{}}
}

func (k *skew) get(domain string) (pods int64, known bool) {
	pods, known = k.count[domain]
	return pods, known || k.shared.Has(domain)
}

// all yields every domain with its count.
func (k *skew) all(yield func(string, int64) bool) {
	for domain, pods := range k.count {
		if !yield(domain, pods) {
			return
		}
	}
	for domain := range k.shared {
		if _, counted := k.count[domain]; !counted && !yield(domain, 0) {
			return
		}
	}
}

func (k *skew) floor() int64 {
	if k.domains < k.minDomains {
		return 0
	}
	if k.atLowest == 0 {
		if k.lowest, k.atLowest = 0, k.domains-len(k.count); k.atLowest == 0 {
			k.lowest = unbounded
		}
		for _, count := range k.count {
			if count < k.lowest {
				k.lowest, k.atLowest = count, 0
			}
			if count == k.lowest {
				k.atLowest++
			}
		}
	}
	return k.lowest
}

func (k *skew) add(domain string, pods int64) {
	count, known := k.get(domain)
	if k.count[domain] = count + pods; !known {
		k.domains++
	}
	if !known || pods < 0 {
		k.atLowest = 0
	} else if pods > 0 && k.atLowest > 0 && count == k.lowest {
		k.atLowest--
	}
}

// allowance returns how many more of the shape's pods the rule lets onto the node now.
func (k *skew) allowance(n *Node) int64 {
	domain, ok := n.domain(k.key)
	if !ok {
		return 0
	}
	left := k.maxSkew // What a domain gets that does not exist yet.
	if count, known := k.get(domain); known {
		left += k.floor() - count - k.nominated[domain]
	}
	if !k.self && left >= 0 {
		return unbounded
	}
	return max(left, 0)
}

func (k *skew) include(s *Shape, n *Node, pods int64) {
	if k.counts(s, n) {
		domain, _ := n.domain(k.key)
		k.add(domain, pods)
	}
}

// vacuous reports whether the rule has one domain only, such as a region, and so limits nothing.
func (k *skew) vacuous() bool { return k.domains == 1 && k.minDomains <= 1 && len(k.nominated) == 0 }
