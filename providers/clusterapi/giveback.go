package clusterapi

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/crds"
)

// Giving a machine back goes through these states, each of them stored:
//
//  1. The group lists it as leaving.
//  2. Its Node is tainted, and its Machine gets the delete mark and a drain hook.
//  3. After a pause, live reads show the node empty and the group at rest;
//     replicas are lowered in the write that says "paid".
//  4. The Machine is deleting. The hook is lifted once the node is seen empty again.
//  5. The list is cleared.
//
// Until 3, clearing the list calls it off. Taints and marks that no list
// accounts for are lifted by whoever finds them.

// markPause lets bindings in flight land, and the MachineSet's controller see the mark before the decrement.
const markPause = time.Second

func (t *turn) leavingStep(g *group) (*step, time.Time) {
	l := g.books.state.Leaving
	listed := slices.DeleteFunc(slices.Clone(g.members), func(m *member) bool { return m.machine == nil || !l.has(m.machine) })
	finish := func(ctx context.Context) error { return t.clearLeaving(ctx, g) }
	if l.Paid {
		if !slices.ContainsFunc(listed, func(m *member) bool { return !m.deleting() }) {
			return &step{"finish giving back", finish}, time.Time{}
		}
		if t.steady(g, g.sets, g.machines(), 0) == "" {
			return &step{"release absorbed marks", func(ctx context.Context) error { return t.clearIfAbsorbed(ctx, g) }}, time.Time{}
		}
		return nil, time.Time{}
	}
	stillGoes := func(m *member) bool { return l.Failed && m.hopeless() || !l.Failed && t.unneeded(m) }
	if len(listed) != len(l.Machines) || int64(len(listed)) > t.spare(g) ||
		slices.ContainsFunc(listed, func(m *member) bool { return !stillGoes(m) }) || t.wouldTakeOthers(g, g.sets, g.machines(), l) != "" {
		return &step{"call off giving back", finish}, time.Time{}
	}
	var markedAt time.Time
	t.remember(g.UID, func(m *memo) {
		if m.markedFor.Equal(l.Since) {
			markedAt = m.markedAt
		}
	})
	if markedAt.IsZero() {
		return &step{"mark machines", func(ctx context.Context) error { return t.markLeaving(ctx, g, listed) }}, time.Time{}
	}
	if due := markedAt.Add(markPause); t.Clock.Now().Before(due) {
		return nil, due
	}
	return &step{"give back", func(ctx context.Context) error { return t.pay(ctx, g, listed) }}, time.Time{}
}

func (t *turn) clearLeaving(ctx context.Context, g *group) error {
	b := t.booksOf(g)
	b.state.Leaving = nil
	return t.write(ctx, g.scalable, g.replicas, b)
}

// callOff keeps the machines for another whole delay, since a live read showed what the caches did not.
func (t *turn) callOff(ctx context.Context, g *group) error {
	t.remember(g.UID, func(m *memo) {
		for _, name := range g.books.state.Leaving.Machines {
			delete(m.idle, name)
		}
	})
	if err := t.clearLeaving(ctx, g); err != nil {
		return err
	}
	return errStale // So that the queue backs off if the caches stay behind.
}

func (t *turn) markLeaving(ctx context.Context, g *group, listed []*member) error {
	for _, m := range listed {
		if m.node != nil {
			if err := t.editNode(ctx, m.node.Name, func(own *marks) { own.leaving = true }); err != nil {
				return err
			}
		}
	}
	for _, m := range listed {
		if empty, err := t.liveEmpty(ctx, m); err != nil {
			return err
		} else if !empty {
			return t.callOff(ctx, g)
		}
		if err := t.editMachine(ctx, m.machine, true, true); err != nil {
			return err
		}
	}
	t.remember(g.UID, func(m *memo) { m.markedFor, m.markedAt = g.books.state.Leaving.Since, t.Clock.Now() })
	t.replan()
	return nil
}

// pay lowers replicas by the number of marked machines, if live reads leave no doubt which will go.
func (t *turn) pay(ctx context.Context, g *group, listed []*member) error {
	l := *g.books.state.Leaving
	live, err := t.readLive(ctx, g)
	if err != nil {
		return err
	}
	if t.wouldTakeOthers(live.group, live.sets, live.machines, &l) != "" || live.group.paused {
		return t.callOff(ctx, g)
	}
	for _, m := range listed {
		i := slices.IndexFunc(live.machines, func(other *machine) bool { return other.UID == m.UID })
		if i < 0 || !live.machines[i].ourMark || m.node == nil && live.machines[i].nodeName != "" {
			return t.callOff(ctx, g)
		}
		if ok, err := t.liveLeavable(ctx, g, m, l.Failed); err != nil {
			return err
		} else if !ok {
			return t.callOff(ctx, g)
		}
	}
	n, b := int64(len(listed)), t.booksOf(g)
	l.Paid, b.state.Leaving, b.added = true, &l, b.added-n
	return t.lower(ctx, g, n, b, t.describeLeaving(g, &l))
}

// takeBackMissing lowers replicas that never got a Machine, which deletes nothing.
func (t *turn) takeBackMissing(ctx context.Context, g *group) error {
	live, err := t.readLive(ctx, g)
	if err != nil {
		return err
	}
	if t.steady(live.group, live.sets, live.machines, g.missing) != "" {
		return errStale
	}
	n, b := min(g.missing, t.spare(g)), t.booksOf(g)
	b.added -= n
	return t.lower(ctx, g, n, b, fmt.Sprintf("%s on %s (%d to %d) that never got a machine", plural(n, "replica"), g.id, g.replicas, g.replicas-n))
}

func (t *turn) lower(ctx context.Context, g *group, by int64, b books, what string) error {
	t.remember(g.UID, func(m *memo) { m.bought = 0 }) // This is no revert.
	if err := t.write(ctx, g.scalable, g.replicas-by, b); err != nil {
		return err
	}
	t.Metrics.GaveBack(ctx, g.id, int(by))
	t.announce(ctx, g, t.concerned(g), corev1.EventTypeNormal, crds.EventGaveBack, "Gave back "+what)
	if b.added == 0 {
		t.remember(g.UID, func(m *memo) { clear(m.buyers) })
	}
	return nil
}

// clearIfAbsorbed ends a give-back whose decrement was met by something else, such
// as a purchase right after it. The marked machines then stay.
func (t *turn) clearIfAbsorbed(ctx context.Context, g *group) error {
	live, err := t.readLive(ctx, g)
	if err != nil {
		return err
	}
	if t.steady(live.group, live.sets, live.machines, 0) != "" {
		return errStale
	}
	return t.clearLeaving(ctx, g)
}
