package fit

import "slices"

// maxPackRounds bounds one plan's work; the next tidy plan goes on from there.
const maxPackRounds = 8

// pack moves chunks from the emptiest removable nodes to fuller ones and to
// nodes that stay anyway. Without it, room scattered by a burst would keep its
// machines for ever. No buffer loses a chunk by it.
func (r *run) pack() {
	for range maxPackRounds {
		var held []*Node
		for _, n := range r.cluster.index.all {
			if n.removable && n.held > 0 {
				held = append(held, n)
			}
		}
		fullness := func(n *Node) int64 { return int64(1e6 * share(n.free.Plus(n.left, -1), n.size)) }
		slices.SortFunc(held, func(a, b *Node) int { return byKeeping(a, b, fullness(a), fullness(b)) })
		rank := make(map[*Node]int64, len(held)) // A node that stays has rank 0.
		for i, n := range held {
			rank[n] = int64(i + 1)
		}
		moved := false
		for _, c := range r.buffers {
			if c.demand.Mode != Pinned {
				moved = r.repack(c, rank) || moved
			}
		}
		if !moved {
			return
		}
	}
}

// repack places a claim afresh, best ranks first, and keeps the result if it is better.
func (r *run) repack(c *claim, rank map[*Node]int64) bool {
	cost := func() (sum int64) {
		for n, chunks := range c.on {
			sum += rank[n] * chunks
		}
		return sum
	}
	placed, before := c.placed, cost()
	if before == 0 {
		return false
	}
	was := c.lift()
	var nodes []*Node
	for _, n := range r.cluster.index.admitting(c.rules) {
		if (!n.removable || rank[n] > 0) && c.spare(n) > 0 {
			nodes = append(nodes, n)
		}
	}
	slices.SortStableFunc(nodes, func(a, b *Node) int {
		if rank[a] != rank[b] {
			return int(rank[a] - rank[b])
		}
		return trueFirst(was[a] > 0, was[b] > 0)
	})
	c.fill(nodes, c.spare)
	if c.placed >= placed && cost() < before {
		return true
	}
	c.restore(was)
	return false
}
