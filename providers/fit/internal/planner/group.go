package planner

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-operator/headroom/providers/fit/internal/constraint"
	"github.com/headroom-operator/headroom/providers/fit/internal/ledger"
	"github.com/headroom-operator/headroom/providers/fit/internal/shape"
)

// MaxIncoming is the most machines of one group that may be on the way at once.
// It keeps a plan's size bounded, whatever counts and maximums say.
const MaxIncoming = 5000

// stock is a Group's machines within one run.
type stock struct {
	Group
	// machines are those in use. The first Incoming of them are on the way, and the rest must be bought.
	machines []*node
	purchase Purchase
	// kinds has one entry for the Template and one for each variant, and trials one for each of the Trial's templates.
	kinds, trials []*group
}

// group is one kind of node that a Group makes. Most make only one.
type group struct {
	*stock
	// blank stands for the next machine; nothing is ever placed on it.
	blank    *node
	admitted map[*shape.NodeFilter]bool
	// openToAll says that some active buffer can use the group, and openTo holds the namespaces of the other buffers that can.
	openToAll bool
	openTo    sets.Set[string]
	// expected is set on a trial, and holds the kinds that are used in preference to it.
	expected []*group
}

func (r *run) addGroups() {
	for _, input := range r.Groups {
		if input.Undescribed {
			continue
		}
		if input.Aside || !r.begin(object{group: input.ID}) {
			r.quarantinedGroups = append(r.quarantinedGroups, input)
		} else {
			r.addGroup(input)
		}
	}
	if r.end(); r.awaitsQuarantinedGroup() {
		for _, g := range r.groups {
			g.ForSale, g.AfterTrial = 0, 0
		}
	}
	slices.SortFunc(r.groups, func(a, b *group) int { return cmp.Compare(a.ID, b.ID) })
	for _, g := range r.groups {
		r.kinds = append(append(r.kinds, g.kinds...), g.trials...)
	}
}

func (r *run) addGroup(input Group) {
	s := &stock{Group: input}
	s.Incoming = min(max(s.Incoming, 0), MaxIncoming)
	s.ForSale = min(max(s.ForSale, 0), MaxIncoming-s.Incoming)
	s.AfterTrial = min(s.AfterTrial, MaxIncoming-s.Incoming)
	for _, template := range append([]*corev1.Node{s.Template}, s.Variants...) {
		s.kinds = append(s.kinds, newKind(s, r.cluster.FutureNode(template, s.Overhead)))
	}
	// one is a stock of a single machine that is on the way, but is not counted in Incoming.
	one := func() *stock {
		return &stock{Group: Group{ID: s.ID, Provider: s.Provider, Priority: s.Priority, Trial: s.Trial, Devices: s.Devices, Incoming: 1, Price: s.Price, Priced: s.Priced}}
	}
	forTrials := s
	if s.Trial.Node != "" {
		forTrials = one()
		forTrials.AfterTrial = max(s.ForSale, s.AfterTrial)
	}
	for _, template := range r.trialTemplates(s) {
		trial := newKind(forTrials, r.cluster.FutureNode(template, s.Overhead))
		trial.blank.ExpectedDevices.Trial = true
		trial.expected, s.trials = s.kinds, append(s.trials, trial)
	}
	// A node that is draining is like one that is starting: it will have room if that is called off.
	for i, finished := range slices.Concat(s.Starting, s.Draining) {
		draining := i >= len(s.Starting)
		if n := r.named(finished.Name); n != nil && (n.open || draining) && !r.evacuation.has(finished.Name) {
			kind := newKind(one(), r.cluster.AsItWillBe(n.Node.Node, finished))
			if draining {
				kind.Price = 0 // Its pods keep it.
			}
			n.finished, kind.blank.starting, kind.blank.Present = kind.blank, n, n.Node.Node
			kind.blank.ExpectedDevices.Starting, kind.blank.ExpectedStorage = true, n.ExpectedStorage
			kind.machines, r.machines = []*node{kind.blank}, append(r.machines, kind.blank)
		}
	}
	s.expectStorage()
	r.groups = append(r.groups, s.kinds[0])
}

func newKind(s *stock, entry *ledger.Node) *group {
	g := &group{stock: s, admitted: map[*shape.NodeFilter]bool{}}
	g.blank = &node{Node: constraint.Node{Node: entry}, open: true, left: entry.Free(), group: g}
	g.blank.ExpectedDevices.Devices = s.Devices
	return g
}

func (g *group) isTrial() bool { return g.expected != nil }

// holds reports whether a new node of this kind would take one of the demand's pods.
func (r *run) holds(g *group, d *demand) bool { return r.serves(g, d) && d.spare(g.blank) > 0 }

// anyHelps reports whether one of the kinds would take a pod now, topology spread included.
func (r *run) anyHelps(kinds []*group, d *demand) bool {
	return slices.ContainsFunc(kinds, func(g *group) bool { return r.holds(g, d) && d.Allowance(&g.blank.Node) > 0 })
}

// admits reports whether the group's nodes pass the shape's node filter.
func (r *run) admits(g *group, s *shape.Shape) bool {
	r.consulting = g.ID
	admits, known := g.admitted[shape.Filter(s)]
	if !known {
		admits = shape.Filter(s).Admits(g.blank.Object())
		g.admitted[shape.Filter(s)] = admits
	}
	return admits
}

// serves reports whether the demand may use the group's machines.
func (r *run) serves(g *group, d *demand) bool {
	return (d.buffer == nil || d.buffer.Provider == g.Provider) && r.admits(g, d.shape)
}

func (g *stock) nextIsOnTheWay() bool { return int64(len(g.machines)) < g.Incoming }

// buying returns how many machines the plan buys so far.
func (g *stock) buying() int64 { return max(int64(len(g.machines))-g.Incoming, 0) }

// soldOut reports whether the plan can have no more machines of this kind. Any machine on the way can be the trial, so none is bought then.
func (r *run) soldOut(g *group) bool {
	if r.trialsPassed {
		return int64(len(g.machines)) >= g.Incoming+max(g.ForSale, g.AfterTrial)
	}
	if g.isTrial() && !g.nextIsOnTheWay() && (g.Incoming > 0 || slices.ContainsFunc(g.machines, func(n *node) bool { return n.group.isTrial() })) {
		return true
	}
	return int64(len(g.machines)) >= g.Incoming+g.ForSale
}

// dropMachines takes all but the first so many machines out of use. Nothing may be placed on them.
func (r *run) dropMachines(keep int) {
	for _, n := range r.machines[keep:] {
		if n.group.machines = n.group.machines[:len(n.group.machines)-1]; n.toBuy() {
			r.budget.left += n.group.Price
		}
	}
	r.machines = r.machines[:keep]
}

// machine returns the group's machine with that number, and puts all up to it in use.
func (r *run) machine(g *group, number int) *node {
	for len(g.machines) <= number {
		n := *g.blank
		if len(g.machines) < number {
			n = *g.kinds[0].blank
		}
		n.number = len(g.machines)
		name := g.ID + "#"
		if g.kinds == nil {
			name += "trial"
		} else if g.Price > 0 {
			n.billedTo, n.added = &g.Group, n.toBuy() || int64(n.number) < g.Added-int64(len(g.AddedNodes))
		}
		if n.toBuy() {
			r.budget.left -= g.Price
		}
		n.Reset(n.Named(name + strconv.Itoa(MaxIncoming*2+n.number))) // Of one width, so that names sort as numbers.
		g.machines, r.machines = append(g.machines, &n), append(r.machines, &n)
	}
	return g.machines[number]
}

// obstacles says, for each group of the buffer's provider, why another machine would not help.
func (r *run) obstacles(d *demand) (obstacles []Obstacle) {
	for _, g := range r.quarantinedGroups {
		if g.Provider == d.buffer.Provider {
			obstacles = append(obstacles, Obstacle{Group: g.ID, Aside: true})
		}
	}
	if r.awaitsQuarantinedGroup() {
		return obstacles
	}
	for _, g := range r.groups {
		if r.consulting = g.ID; g.Provider == d.buffer.Provider {
			o := Obstacle{Group: g.ID, Why: d.Obstacle(&g.blank.Node)}
			if r.concerns(g, d) {
				o.SoldOut, o.Overrun = r.soldOut(g), r.overrun(d, g)
			}
			if o.Why == "" && d.spare(g.blank) == 0 {
				o.Why = "its nodes are larger than those that the count was granted for"
			}
			if r.anyHelps(g.kinds[1:], d) {
				o.Why = ""
			} else if o.Why != "" && r.anyHelps(g.trials, d) {
				// With no machine on the way, the obstacle is whatever keeps the group from selling one.
				o.Why, o.OnTrial = "", g.trials[0].Incoming > 0 || len(g.machines) > 0
			}
			obstacles = append(obstacles, o)
		}
	}
	return obstacles
}
