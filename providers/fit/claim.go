package fit

import (
	"maps"
	"slices"
)

// claim is a wish for room within one plan: a buffer's, or that of the waiting pods of one shape.
type claim struct {
	*placer
	id string
	// demand is nil for waiting pods.
	demand *Demand
	pods   []*Pod

	want, placed int64
	// optional is the part of want that is not worth a purchase.
	optional int64
	on       map[*Node]int64
	// before is where the claim stood in the last plan.
	before map[*Node]int64
	// reach is how many nodes and groups admit the shape.
	reach int
}

func (c *claim) short() int64 { return c.want - c.placed }

func (c *claim) wholeNodes() bool { return c.demand != nil && c.demand.WholeNodes }

// spare returns how many chunks the node can still take, spread aside.
func (c *claim) spare(n *Node) int64 {
	most := c.room(n, n.left)
	if most == 0 || !c.wholeNodes() {
		return most
	}
	if n.keepers > 0 || n.placed > 0 || c.demand.outgrownBy(n.size) {
		return 0
	}
	return 1
}

// unreserved is spare, leaving alone what others held in the last plan.
func (c *claim) unreserved(n *Node) int64 {
	most := c.spare(n)
	switch {
	case most == 0 || n.reserved.pods <= 0:
		return most
	case c.wholeNodes():
		return 0
	default:
		return min(most, c.room(n, n.left.Plus(n.reserved, -1)))
	}
}

// take puts chunks on a node, or with a negative number lifts them.
func (c *claim) take(n *Node, chunks int64) {
	c.placed += chunks
	if c.on[n] += chunks; c.on[n] == 0 {
		delete(c.on, n)
	}
	n.placed += chunks
	if c.demand != nil {
		n.held += chunks
	}
	n.left = n.left.Plus(c.footprint(n), -chunks)
	n.whole = c.wholeNodes() && chunks > 0
	if len(c.ports) > 0 && !slices.Contains(n.withPorts, c) {
		n.withPorts = append(n.withPorts, c)
	}
	for _, t := range c.marks {
		t.add(n, chunks)
	}
	for _, k := range c.skews {
		if k.self {
			domain, _ := n.domain(k.key)
			k.add(domain, chunks)
		}
	}
}

// footprint returns what one chunk takes on a node.
func (c *claim) footprint(n *Node) Resources {
	if c.wholeNodes() {
		return n.free
	}
	return c.Requests
}

// lift takes all chunks off their nodes and returns where they were.
func (c *claim) lift() map[*Node]int64 {
	was := maps.Clone(c.on)
	for n, chunks := range was {
		c.take(n, -chunks)
	}
	return was
}

// restore puts the chunks back where lift found them.
func (c *claim) restore(was map[*Node]int64) {
	c.lift()
	for n, chunks := range was {
		c.take(n, chunks)
	}
}

// fill places chunks on admitted nodes, in their order, until none is wanted or
// none fits. room says how many a node may take.
func (c *claim) fill(nodes []*Node, room func(*Node) int64) {
	if widest := c.widestSkew(); widest != nil && c.short() > 0 {
		c.fillInRounds(nodes, room, widest)
		return
	}
	for _, n := range nodes {
		if c.short() == 0 {
			return
		}
		c.put(n, room(n))
	}
}

func (c *claim) put(n *Node, room int64) bool {
	if room > 0 {
		room = min(room, c.allowance(n), c.short())
	}
	if room > 0 {
		c.take(n, room)
	}
	return room > 0
}

// fillInRounds goes round the domains, since a pod in one can make room in the others.
func (c *claim) fillInRounds(nodes []*Node, room func(*Node) int64, widest *skew) {
	var domains [][]*Node
	position := map[string]int{}
	for _, n := range nodes {
		domain, ok := n.domain(widest.key)
		if !ok || room(n) <= 0 {
			continue
		}
		if _, seen := position[domain]; !seen {
			position[domain] = len(domains)
			domains = append(domains, nil)
		}
		domains[position[domain]] = append(domains[position[domain]], n)
	}
	for progress := true; progress && c.short() > 0; {
		progress = false
		for i := range domains {
			for len(domains[i]) > 0 && room(domains[i][0]) <= 0 {
				domains[i] = domains[i][1:]
			}
			for _, n := range domains[i] {
				if c.short() == 0 || widest.allowance(n) == 0 {
					break
				}
				progress = c.put(n, room(n)) || progress
			}
		}
	}
}

// keep takes back as much as still fits of what the claim held before, on real
// nodes or on machines to come.
func (c *claim) keep(toCome bool) {
	nodes := make([]*Node, 0, len(c.before))
	for n := range c.before {
		if (n.offer != nil) == toCome && c.rules.admits(n.object) {
			nodes = append(nodes, n)
		}
	}
	// A buffer that shrinks lets go first of the nodes that can then go back.
	slices.SortFunc(nodes, func(a, b *Node) int { return byKeeping(a, b, c.before[a], c.before[b]) })
	c.fill(nodes, func(n *Node) int64 { return min(c.spare(n), c.before[n]-c.on[n]) })
}

// byKeeping orders first the nodes that stay anyway, then the fuller ones.
func byKeeping(a, b *Node, onA, onB int64) int {
	switch {
	case a.removable != b.removable && b.removable:
		return -1
	case a.removable != b.removable:
		return 1
	case onA > onB:
		return -1
	case onA < onB:
		return 1
	default:
		return byName(a, b)
	}
}

// reserve marks what the claim held before, or with -1 unmarks it.
func (c *claim) reserve(sign int64) {
	for n, chunks := range c.before {
		n.reserved = n.reserved.Plus(c.footprint(n), sign*min(chunks, c.want))
	}
}
