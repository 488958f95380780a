package nodegroup

import (
	"fmt"
	"slices"
	"sort"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/providers/fit"
)

const (
	// A group is failing when maxReverts of our purchases are undone within failureWindow. If we do
	// not buy again within revertAnswer, the scale-down took nothing that was needed, and the count starts afresh.
	maxReverts    = 3
	failureWindow = 30 * time.Minute
	revertAnswer  = time.Minute
	// A group is failing when maxBroken of the nodes that we bought, and most of them, are unready or gone.
	maxBroken = 3
	// It is also failing when a node breaks and so does its replacement: twice in a row by one
	// taint, or maxBroken times in any way. A single fault, such as a reclaimed node, is only replaced.
	maxTainted = 2
	// maxNamed bounds the machines that a back-off names.
	maxNamed = 8
)

// failure is evidence that buying from a group is of no use at present.
type failure struct {
	why string
	// machines and taint are set if nodes broke after they arrived.
	machines []string
	taint    *corev1.Taint
}

// fault is one of our nodes breaking. It is remembered after its machine has gone.
type fault struct {
	machine     string
	created, at time.Time
	why         string
	taint       *corev1.Taint
}

// bought reports whether Headroom may have added the machine. In a pool without Machines, it may have added any.
func (g *Group) bought(m *Member) bool { return m.Ours || m.Machine == nil && g.Stored.Added > 0 }

// findFailure looks for a failure among the machines that were made at or after since.
func (g *Group) findFailure(h *history, since time.Time) failure {
	var bought int
	var broken []string
	for _, m := range g.Members {
		switch {
		case !g.bought(m) || m.created().Before(since):
		case m.State == Failed:
			return failure{why: fmt.Sprintf("the machine %s %s", m.name(), m.Why)}
		case m.State.InService():
			if bought++; m.State == Lost || m.State == Unhealthy && !fit.Ready(m.Node) {
				broken = append(broken, m.name())
			}
		}
	}
	switch {
	case len(broken) >= maxBroken && 2*len(broken) > bought:
		return failure{machines: broken, why: fmt.Sprintf("%d of the %d nodes that Headroom bought have turned unready or vanished: repair or delete their machines", len(broken), bought)}
	case g.lacksWebhook:
		return failure{why: "Rancher is reverting its replicas, which can delete a busy machine: upgrade to a Rancher that has the scale webhook"}
	case g.Reverted:
		return failure{why: "another writer keeps reverting its replicas: take spec.replicas out of whatever applies it"}
	case g.MissingState == Failed && !g.missingSince.Before(since):
		return failure{why: fmt.Sprintf("%d of its replicas have had no machine for %s", g.Missing, g.timeout)}
	default:
		return g.repeatedFault(h, since)
	}
}

// noteFaults brings the list of our broken nodes up to date.
func (g *Group) noteFaults(h *history) {
	for _, m := range g.Members {
		switch broken := m.State == Unhealthy || m.State == Lost; {
		case broken && !m.record.broken && g.bought(m):
			f := fault{machine: m.name(), created: m.created(), at: g.Now}
			if f.why, f.taint = g.fault(m); !h.started && m.Node != nil {
				f.at = m.Node.CreationTimestamp.Time // It may have broken at any time since.
			}
			i := sort.Search(len(h.faults), func(i int) bool { return h.faults[i].at.After(f.at) })
			h.faults, m.record.broken = slices.Insert(h.faults, i, f), true
		case m.State == Ready && m.record.broken:
			h.faults, m.record.broken = slices.DeleteFunc(h.faults, func(f fault) bool { return f.machine == m.name() }), false
		}
	}
	h.faults = slices.DeleteFunc(h.faults, func(f fault) bool { return g.passed(f.at.Add(failureWindow + g.timeout)) })
}

// repeatedFault looks for a chain of faults, each on a machine that was made after the one before it broke.
func (g *Group) repeatedFault(h *history, since time.Time) failure {
	if len(h.faults) == 0 {
		return failure{}
	}
	last := h.faults[len(h.faults)-1]
	found, first, inARow, byTaint := failure{taint: last.taint}, last, 1, 1
	for _, f := range slices.Backward(h.faults[:len(h.faults)-1]) {
		if f.created.Before(since) || !f.created.Before(first.created) || first.created.Before(f.at.Truncate(time.Second)) {
			continue
		}
		if inARow++; byTaint == inARow-1 && last.taint != nil && f.why == last.why {
			byTaint++
		}
		first = f
	}
	// After a back-off for broken nodes, the one machine that tries the group is enough.
	again := g.Backoff != nil && len(g.Backoff.Machines) > 0 && g.OnTrial && !last.created.Before(g.Backoff.Until.Truncate(time.Second))
	if last.created.Before(since) || !again && byTaint < maxTainted && inARow < maxBroken {
		return failure{}
	}
	var healthy int
	for _, m := range g.Members {
		if m.State == Ready && !m.created().Before(first.created) {
			healthy++
		}
	}
	for _, f := range h.faults {
		if !f.created.Before(first.created) {
			found.machines = append(found.machines, f.machine)
		}
	}
	if !again && healthy > len(found.machines) {
		return failure{} // Most of the nodes of that time are fine.
	}
	if !again && byTaint < maxTainted {
		found.taint = nil
	}
	found.why = fmt.Sprintf("its nodes keep breaking after they arrive; the last was the machine %s: %s", last.machine, last.why)
	return found
}

// countReverts counts each time that somebody else takes back our last purchase.
func (g *Group) countReverts(h *history) {
	// An observation that began before the purchase may have read the size from before it.
	if g.Replicas < h.bought && !g.Now.Before(h.boughtAt) {
		if g.Now.Sub(h.boughtAt) < failureWindow {
			h.reverts = append(h.reverts, g.Now)
		}
		h.bought = 0
	}
	if last := len(h.reverts) - 1; last >= 0 && h.bought == 0 && g.passed(h.reverts[last].Add(revertAnswer)) {
		h.reverts = nil
	}
	h.reverts = slices.DeleteFunc(h.reverts, func(at time.Time) bool { return g.passed(at.Add(failureWindow)) })
	// When Rancher undoes a purchase it deletes the oldest machine, which may be busy. Once is enough there.
	g.Reverted = len(h.reverts) >= maxReverts || g.Rancher && len(h.reverts) > 0
	g.lacksWebhook = g.Rancher && len(h.reverts) > 0 && h.reverts[len(h.reverts)-1].Sub(h.boughtAt) < revertAnswer
}

// FailureKind returns the reason label of the back-off metric.
func (g *Group) FailureKind() string {
	switch {
	case g.Reverted:
		return "reverted"
	case g.failure.taint != nil:
		return "tainted"
	default:
		return "never_usable"
	}
}
