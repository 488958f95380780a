package fit

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
)

// MaxIncoming is the most machines of one group that may be on the way at once.
// It keeps a plan's size bounded, whatever counts and maximums say.
const MaxIncoming = 5000

// offer is a group within one plan.
type offer struct {
	Group
	// blank stands for the next machine; nothing is ever placed on it.
	blank    *Node
	machines []*Node
	admitted map[*rules]bool
	// forWaiting says that some active buffer can use the group.
	forWaiting bool
}

func (r *run) makeOffers() {
	for _, g := range r.Groups {
		if g.Aside || r.aside.Has(part{group: g.ID}) {
			r.groupsAside = append(r.groupsAside, g)
			continue
		}
		g.Incoming = min(max(g.Incoming, 0), MaxIncoming)
		g.ForSale = min(max(g.ForSale, 0), MaxIncoming-g.Incoming)
		o := &offer{Group: g, blank: &Node{}, admitted: map[*rules]bool{}}
		o.blank.describe(g.Template, r.cluster.daemons)
		o.blank.free = o.blank.free.Plus(g.Overhead, -1)
		o.blank.slate = slate{open: true, left: o.blank.free, offer: o}
		r.offers = append(r.offers, o)
	}
	if r.awaitsGroupAside() {
		for _, o := range r.offers {
			o.ForSale = 0
		}
	}
	slices.SortFunc(r.offers, func(a, b *offer) int { return cmp.Compare(a.ID, b.ID) })
}

func (o *offer) admits(r *rules) bool {
	admits, known := o.admitted[r]
	if !known {
		admits = r.admits(o.Template)
		o.admitted[r] = admits
	}
	return admits
}

// paidFor reports whether the next machine is on the way already.
func (o *offer) paidFor() bool { return int64(len(o.machines)) < o.Incoming }

func (o *offer) soldOut() bool { return int64(len(o.machines)) >= o.Incoming+o.ForSale }

// serves reports whether the claim may use this group's machines.
func (o *offer) serves(c *claim) bool {
	return (c.demand == nil || c.demand.Provider == o.Provider) && o.admits(c.rules)
}

// machine returns the offer's machine with that number, calling on all up to it.
func (r *run) machine(o *offer, number int) *Node {
	for len(o.machines) <= number {
		n := *o.blank
		n.number = len(o.machines)
		n.name = o.ID + "#" + strconv.Itoa(MaxIncoming*2+n.number) // Of one width, so that names sort as numbers.
		o.machines = append(o.machines, &n)
		r.machines = append(r.machines, &n)
	}
	return o.machines[number]
}

// waste returns the part of the machines needed for the claim that would stay
// unused, summed over CPU, memory and devices.
func (o *offer) waste(c *claim, perMachine int64) float64 {
	machines := (c.short() + perMachine - 1) / perMachine
	var waste float64
	for name, size := range o.blank.size.All() {
		if name == corev1.ResourcePods || name == corev1.ResourceEphemeralStorage {
			continue
		}
		used := float64(c.short()) * float64(c.Requests.Get(name))
		waste += 1 - used/(float64(machines)*float64(size))
	}
	if c.wholeNodes() {
		// Nothing is wasted on a node that is wanted whole, so the smallest is best.
		return waste + float64(o.blank.size.cpu)
	}
	return waste
}

// noteTemplates keeps the groups' templates for View.LargestNode, and reports whether they changed.
func (r *run) noteTemplates() bool {
	templates := make([]*corev1.Node, len(r.offers))
	for i, o := range r.offers {
		templates[i] = o.Template
	}
	same := slices.EqualFunc(templates, r.cluster.templates, func(a, b *corev1.Node) bool { return a == b || sameNode(a, b) })
	r.cluster.templates = templates
	return !same
}
