package fit

import (
	"cmp"
	"slices"
)

// findSqueezed finds the lightly used nodes that another autoscaler could drain
// only by moving their pods into a buffer's room. The buffer would then buy a
// node, and the two would take turns for ever.
//
// It goes by resources and node rules alone. Ignoring the other constraints can
// miss a node, which then costs a drain and a purchase.
func (r *run) findSqueezed() map[string]bool {
	squeezed := map[string]bool{}
	var held, light []*Node
	for _, n := range r.cluster.index.all {
		if n.held > 0 {
			held = append(held, n)
		}
	}
	if len(held) == 0 {
		return squeezed
	}
	for _, o := range r.offers {
		for _, name := range o.Nodes {
			n := View{r.cluster}.Node(name)
			if n != nil && n.keepers > 0 && n.held == 0 && share(n.size.Plus(n.free, -1), n.size) <= o.DrainBelow {
				light = append(light, n)
			}
		}
	}
	slices.SortFunc(light, byName)
	d := drain{index: &r.cluster.index, taken: map[*Node]Resources{}, gone: map[*Node]bool{}, from: map[*Shape]int{}}
	for _, n := range light {
		if stranded := d.try(n); stranded != nil && slices.ContainsFunc(held, func(h *Node) bool {
			return h.unclaimed.Holds(stranded.Requests) > 0 && stranded.rules.admits(h.object)
		}) {
			squeezed[n.name] = true
		}
	}
	return squeezed
}

// drain plays through the draining of one node after another, outside buffers' room.
type drain struct {
	index *nodeIndex
	taken map[*Node]Resources
	gone  map[*Node]bool
	// from is where in its list of nodes a shape may still find room.
	from map[*Shape]int
}

// try moves a node's pods elsewhere, or changes nothing and returns the shape that has nowhere to go.
func (d *drain) try(n *Node) *Shape {
	pods := slices.DeleteFunc(slices.Clone(n.pods), func(p *Pod) bool { return p.Role != RoleWorkload || !p.KeepsNode() })
	slices.SortFunc(pods, func(a, b *Pod) int {
		return cmp.Or(cmp.Compare(b.Shape.Requests.cpu, a.Shape.Requests.cpu), cmp.Compare(a.UID, b.UID))
	})
	d.gone[n] = true
	targets := make([]*Node, 0, len(pods))
	for _, pod := range pods {
		target := d.target(pod.Shape)
		if target == nil {
			for i, undone := range targets {
				d.taken[undone] = d.taken[undone].Plus(pods[i].Shape.Requests, -1)
			}
			d.gone[n] = false
			return pod.Shape
		}
		d.taken[target] = d.taken[target].Plus(pod.Shape.Requests, 1)
		targets = append(targets, target)
	}
	return nil
}

func (d *drain) target(shape *Shape) *Node {
	nodes := d.index.admitting(shape.rules)
	for i := d.from[shape]; i < len(nodes); i++ {
		n := nodes[i]
		if n.open && (!n.removable || n.held > 0) && !d.gone[n] && n.left.Plus(d.taken[n], -1).Holds(shape.Requests) > 0 {
			d.from[shape] = i
			return n
		}
	}
	d.from[shape] = len(nodes)
	return nil
}
