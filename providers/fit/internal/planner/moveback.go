package planner

import (
	"cmp"
	"slices"
	"time"
)

const (
	// maxMoves bounds the nodes of one group that move back at a time.
	maxMoves = 32
	// maxHeld is how long the new machines are kept for a move that something passing holds up.
	maxHeld = 10 * time.Minute
	// adoptAfter is how soon the plan follows that moves the room.
	adoptAfter = 10 * time.Millisecond
)

// passedOver names the groups that would have been preferred to g for the demand, if they had had a machine to give.
func (r *run) passedOver(d *demand, g *group) (ids []string) {
	perChunk := func(h *group) float64 { return h.Price / float64(max(h.blank.Free().Holds(d.shape.Requests), 1)) }
	for _, h := range r.groups {
		better := h.Priority > g.Priority || h.Priority == g.Priority && h.Priced && g.Priced && exceeds(perChunk(g), perChunk(h))
		if better && h.Provider == g.Provider && (h.Failing != nil && d.shape.Selects(h.Failing) || r.holds(h, d) && r.soldOut(h)) {
			ids = append(ids, h.ID)
		}
	}
	return ids
}

// moveBack replaces the nodes that g has in place of preferred groups. It buys there first. Once those machines
// are nodes, the room moves onto them, and pods are drained. If all nodes cannot move, it tries half of them.
func (c *consolidation) moveBack(g *group) {
	open := c.idleNodesToMoveTo(g)
	if c.overBudget() || len(open) == 0 && !slices.ContainsFunc(c.groups, func(h *group) bool { return slices.Contains(g.InsteadOf, h.ID) && h.mayDeliver() }) {
		return
	}
	var nodes []*candidate
	for _, name := range g.Nodes {
		n := c.named(name)
		movable := n != nil && (n.removable && n.held > 0 || g.Evicts && slices.Contains(g.Occupied, name))
		if !movable || c.spoken.Has(name) {
			continue
		}
		cand := c.newCandidate(n, g.stock, false)
		// The back-off is for purchases. A replacement that has come after all is paid for.
		if cand.backsOff = cand.Why == "" && c.backsOff(cand); cand.Why == "" && (!cand.backsOff || len(open) > 0) || c.heldUp(cand) {
			nodes = append(nodes, cand)
		}
	}
	slices.SortFunc(nodes, func(a, b *candidate) int {
		return cmp.Or(trueFirst(!a.backsOff, !b.backsOff), cmp.Compare(len(a.Pods), len(b.Pods)), byName(a.node, b.node))
	})
	for nodes = nodes[:min(len(nodes), maxMoves)]; len(nodes) > 0; nodes = nodes[:len(nodes)/2] {
		if c.tooMany(nodes) == "" && c.tryMove(g, nodes, open) {
			return
		}
	}
}

func (r *run) overBudget() bool { return exceeds(0, r.budget.left) }

// idleNodesToMoveTo names those of the groups that g stands in for, unless they must go back for the cap to hold.
func (c *consolidation) idleNodesToMoveTo(g *group) []string {
	if c.overBudget() {
		return nil
	}
	return c.idleNodesOf(g.InsteadOf)
}

// heldUp reports whether a move that has begun is only waiting, as for a PodDisruptionBudget that has dipped.
func (c *consolidation) heldUp(cand *candidate) bool {
	if !cand.Passing || !c.wasMoving(cand) {
		return false
	}
	if cand.heldSince = cmp.Or(c.last.consolidated.drains[cand.Name()].heldSince, c.Now); c.Now.Sub(cand.heldSince) >= maxHeld {
		return false
	}
	c.recheckAt(cand.heldSince.Add(maxHeld))
	return true
}

// landsOn reports whether the what-if puts all pods from those nodes on nodes of the given groups.
func (r *run) landsOn(groups []string, nodes []*candidate) bool {
	evicted := func(d *demand) bool {
		return d.moved != nil && slices.ContainsFunc(nodes, func(c *candidate) bool {
			return slices.ContainsFunc(c.moves, func(m move) bool { return m.shape == d.shape })
		})
	}
	for _, d := range r.waiting {
		for n := range d.on {
			if evicted(d) && !slices.ContainsFunc(r.groups, func(g *group) bool { return slices.Contains(groups, g.ID) && slices.Contains(g.Nodes, n.Name()) }) {
				return false
			}
		}
	}
	return true
}

func (g *group) mayDeliver() bool {
	return g.ForSale > 0 || g.Incoming > 0 || g.AfterTrial > 0 || g.Trial.Node != ""
}

// tryMove reports whether the nodes can be replaced by better ones, and if so takes the next step towards that.
func (c *consolidation) tryMove(g *group, nodes []*candidate, open []string) bool {
	trial, why := c.whatIf(c.evacuationOf(nodes, open))
	today := why == ""
	if !today && nodes[len(nodes)-1].backsOff {
		trial.recycle()
		return false
	}
	if !today {
		trial.buyOnlyFrom(g.InsteadOf, c.run)
		why = trial.loss(c.run, func(d *demand) int64 { return d.placed })
	}
	gained, awaited := c.gained(trial, today)
	if why != "" || !today && !awaited || !c.better(gained, g, len(nodes)) || len(gained) == 0 && !trial.landsOn(g.InsteadOf, nodes) {
		trial.recycle()
		return false
	}
	for _, cand := range nodes {
		if cand.MovesBack = true; !today && !c.wasMoving(cand) {
			c.countMove(cand)
		}
		if c.spoken.Insert(cand.Name()); !today {
			cand.Why = cmp.Or(cand.Why, "it waits for the machines of a preferred group that will replace it")
		}
		c.result.drains[cand.Name()] = &cand.Drain
	}
	for i := range trial.nodes {
		if trial.nodes[i].placed > c.nodes[i].placed {
			c.spoken.Insert(trial.nodes[i].Name())
		}
	}
	if !today {
		c.noteTargets(trial)
		// The what-if does not add to other purchases, and a new node that it cannot use shows that the next would be no better.
		unused := func(name string) bool { _, used := trial.plan.Needed[name]; return !used }
		if len(c.plan.Purchases) == 0 && !slices.ContainsFunc(open, unused) {
			c.buyReplacements(trial, g)
		}
		trial.recycle()
		return true
	}
	if c.opened.Insert(open...); len(nodes[0].Pods) == 0 {
		c.adopt(trial)
	}
	c.keep(trial, nodes)
	return true
}

// buyOnlyFrom goes on with a what-if as a plan would, but buys no more than base does, except on the given groups.
func (r *run) buyOnlyFrom(groups []string, base *run) {
	for i, g := range r.groups {
		if !slices.Contains(groups, g.ID) {
			g.ForSale, g.AfterTrial = base.groups[i].buying(), 0
		}
	}
	r.trialsPassed = true
	short := r.shortDemands()
	r.placeOnMachines(short)
	r.recordMachines(short)
}

// gained counts, by group, the machines that a what-if uses and the plan does not. awaited says that some have yet to come.
func (c *consolidation) gained(trial *run, today bool) (gained map[*group]int64, awaited bool) {
	gained = map[*group]int64{}
	for _, g := range c.groups {
		if more := trial.plan.Awaited[g.ID] - c.plan.Awaited[g.ID]; !today && more > 0 {
			gained[g], awaited = more, true
		}
		for _, name := range c.idleNodesOf([]string{g.ID}) {
			if _, used := trial.plan.Needed[name]; used {
				gained[g]++
				awaited = awaited || trial.named(name).finished != nil || name == g.Trial.Node
			}
		}
	}
	return gained, awaited
}

// better reports whether the gained machines are preferred to that many of g's. They never cost more, so no move is ever undone by another.
func (c *consolidation) better(gained map[*group]int64, g *group, nodes int) bool {
	var price float64
	priced, higher := g.Priced, slices.Contains(c.Policy.expanders(), ByPriority)
	for h, machines := range gained {
		price, priced, higher = price+float64(machines)*h.Price, priced && h.Priced, higher && h.Priority > g.Priority
	}
	saved := float64(nodes) * g.Price
	return len(gained) == 0 || priced && exceeds(saved, price) || higher && (!priced || !exceeds(price, saved))
}

// buyReplacements adds to the plan what the what-if buys, as far as each group sells it now.
func (c *consolidation) buyReplacements(trial *run, replaced *group) {
	for i, g := range c.groups {
		machines := min(trial.groups[i].buying(), g.ForSale)
		if slices.ContainsFunc(trial.groups[i].machines, func(n *node) bool { return n.group.isTrial() }) {
			machines = min(machines, 1-g.Incoming)
		}
		if machines <= 0 {
			continue
		}
		c.machine(g, int(g.Incoming+machines)-1)
		g.purchase.Machines, g.purchase.Replaces = machines, replaced.ID
		c.plan.Purchases = append(c.plan.Purchases, g.purchase)
	}
}

// adopt has the next plan keep the buffers' room where the what-if has it.
func (c *consolidation) adopt(trial *run) {
	for _, d := range c.buffers {
		coming := slices.DeleteFunc(c.next.positions[d.id], func(p position) bool { return p.group == "" })
		c.next.positions[d.id] = append(coming, trial.next.positions[d.id]...)
	}
	c.recheckAt(c.Now.Add(adoptAfter))
}
