package nodegroup

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/providers/clusterapi/internal/markers"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/objects"
	"github.com/headroom-operator/headroom/providers/fit"
)

// Member is one machine of a group, with its node.
type Member struct {
	// Machine is nil in a pool that has no Machines, and Node is nil until there is one.
	*objects.Machine
	Node *corev1.Node
	// Marked says that the node has some annotation or taint of Headroom's, whether or not Markers shows it.
	Marked  bool
	Markers markers.Node
	// Schedulable says that the node is ready, not cordoned and not on its way out.
	Schedulable bool
	// Pods counts the pods that keep the node from being empty.
	Pods int
	// Current says that the machine was made from the group's present template.
	Current bool

	// Tracker.Observe sets the rest. Group stays nil for a machine whose group Headroom does not manage.
	Group *Group
	State State
	// Why says what a machine on the way still lacks, how it failed, or what is wrong with an Unhealthy one.
	Why string
	// Ours says that the machine came after Headroom's first purchase on the group.
	Ours bool
	// Expected is set for a Starting node that can take pods already, or a young one that has yet to report its storage. It describes the node as it will be.
	Expected *corev1.Node
	// NoDrainUntil is set while the node is left alone, after drains of it that were in vain.
	NoDrainUntil time.Time

	facts  facts
	record *record
	// since is when the machine's time-out began to run.
	since time.Time
}

// record is what earlier observations have shown of one machine.
type record struct {
	sawNode bool
	// labelled is the version of its Node that had every declared label, which spares each plan the comparison.
	labelled *corev1.Node
	// firstLabels keeps a node that is relabelled from passing for one of another zone.
	firstLabels map[string]string
	// readyAt is when it was first seen Ready, and zero before that.
	readyAt time.Time
	// goneAfter is set for a machine that named a missing Node when it was first seen. The Node's cache may only be behind.
	goneAfter time.Time
	// broken says that the machine's present fault has been counted.
	broken bool
	// unhealthy says that it had a fault at the last observation.
	unhealthy bool
	// untainted says that it has been usable without an unexpected taint. interrupted says that it was then
	// tainted while it was starting, and still lacks something.
	untainted, interrupted bool
	// devices is its allocatable resources on becoming Ready, if the group has devices.
	devices corev1.ResourceList
}

// nodeCacheLag is how long a Node that we have never seen may be missing before it counts as deleted.
const nodeCacheLag = 5 * time.Second

// NewMember pairs a machine with its node. Either may be nil.
func NewMember(machine *objects.Machine, node *fit.Node) Member {
	if node == nil {
		return Member{Machine: machine}
	}
	m := Member{Machine: machine, Node: node.Object(), Schedulable: node.Usable(), Pods: node.Keepers()}
	if m.Marked = node.Marked(); m.Marked {
		m.Markers = markers.Of(m.Node)
	}
	return m
}

func (m *Member) created() time.Time {
	if m.Machine != nil {
		return m.CreationTimestamp.Time
	}
	return m.Node.CreationTimestamp.Time
}

func newestFirst(a, b *Member) int {
	if a.Machine != nil {
		return objects.NewestFirst(a.Machine, b.Machine)
	}
	return cmp.Or(b.created().Compare(a.created()), cmp.Compare(a.Node.Name, b.Node.Name))
}

func (m *Member) uid() types.UID {
	if m.Machine != nil {
		return m.UID
	}
	return m.Node.UID
}

func (m *Member) name() string {
	if m.Machine != nil {
		return m.Name
	}
	return m.Node.Name
}

// WasReady reports whether the machine has ever finished starting.
func (m *Member) WasReady() bool { return m.State == Ready || m.State == Unhealthy || m.facts.ready() }

// HasRoom reports whether the planner may count on the machine's node.
func (m *Member) HasRoom() bool {
	return m.Node != nil && (m.State.InService() || m.State == Starting && m.facts.usable)
}

// Removable reports whether the node may go back once it is empty. One that is unready
// or cordoned stays, because somebody may be working on it.
func (m *Member) Removable() bool {
	return m.Ours && m.Schedulable && m.HasRoom() && !markers.PinnedByOthers(m.Node)
}

// recall sets the facts that need no look at the node, and the state that follows from those alone.
func (g *Group) recall(m *Member, h *history) {
	m.Group, m.Ours, m.since = g, m.Machine != nil && g.Stored.MayHaveAdded(&m.ObjectMeta), m.created()
	r := h.records[m.uid()]
	if r == nil {
		r = &record{}
		if h.records[m.uid()] = r; !h.started && m.Node == nil && m.NodeName != "" {
			r.goneAfter = g.Now.Add(nodeCacheLag)
		}
	}
	f := facts{hasMachine: m.Machine != nil, hasNode: m.Node != nil, leaving: m.Markers.Leaving || m.Draining(), timedOut: g.Now.Sub(m.since) >= g.timeout}
	if leaving := g.Stored.Leaving; f.hasMachine {
		f.failed, f.deleting = m.Failure != "", m.Deleting || leaving.Has(m.Name) && leaving.Decremented
	}
	if f.hasNode {
		// A node that Headroom did not buy has no marker. After a restart, it is taken to have been Ready if it is old, or
		// the group's observed node is no older.
		old := !m.Ours && !h.started && (f.timedOut || g.observed != nil && m.Node.CreationTimestamp.Unix() <= g.observed.Created)
		r.sawNode, f.wasReady = true, !r.readyAt.IsZero() || m.Markers.WasUsable || old
	} else if f.nodeGone = r.sawNode || m.NodeName != "" && (f.failed || g.passed(m.since.Add(g.timeout))); !f.nodeGone && !r.goneAfter.IsZero() {
		f.nodeGone = g.passed(r.goneAfter)
	}
	m.facts, m.record, m.State = f, r, stateOf(f)
}

// observeMembers gives each member its state, and the group its templates. The two depend on each other:
// earlier nodes say what to expect of a new one, and a new one that is Ready says what to expect of the next.
func (g *Group) observeMembers(h *history, in Input) {
	if !maps.Equal(h.declaredLabels, g.Settings.Labels) {
		h.declaredLabels = g.Settings.Labels
		for _, r := range h.records {
			r.labelled = nil
		}
	}
	slices.SortFunc(g.Members, newestFirst)
	var awaited, arrivals []*Member
	for _, m := range g.Members {
		if g.recall(m, h); !m.facts.wasReady && m.State != Lost && m.State != Deleting {
			awaited = append(awaited, m)
		}
	}
	g.startClocks(h, awaited)
	g.learnFromOldNodes(h, in)
	g.describe(h, in)

	for _, m := range slices.Backward(awaited) {
		if g.inspect(m); m.WasReady() {
			arrivals = append(arrivals, m)
		}
	}
	if len(arrivals) > 0 {
		h.awaited = dropOldest(h.awaited, int64(len(arrivals)))
		g.learnFromArrivals(h, in, arrivals)
		g.describe(h, in)
	}
	for _, m := range g.Members {
		if m.WasReady() && m.Node != nil {
			g.checkHealth(m)
		}
	}
	if len(h.records) > len(g.Members) {
		h.records = make(map[types.UID]*record, len(g.Members))
		for _, m := range g.Members {
			h.records[m.uid()] = m.record
		}
	}
}

// checkHealth looks whether a machine that has been Ready still is.
func (g *Group) checkHealth(m *Member) {
	r := m.record
	if r.readyAt.IsZero() && len(g.devices) > 0 {
		r.devices = m.Node.Status.Allocatable
	}
	if r.readyAt = cmp.Or(r.readyAt, g.Now); r.interrupted {
		lacks, _ := g.Lacks(m.Node, m.Schedulable)
		r.interrupted = lacks != ""
	}
	m.Why, _ = g.fault(m)
	m.facts.broken, r.unhealthy = m.Why != "", m.Why != ""
	m.State = stateOf(m.facts)
}

// inspect looks whether a machine that has never been Ready is so now.
func (g *Group) inspect(m *Member) {
	f := &m.facts
	m.Why, f.usable = g.Lacks(m.Node, m.Schedulable)
	if f.complete = m.Why == ""; !f.complete && m.Schedulable && g.believed != nil {
		tainted := g.unexpectedTaint(m.Node, g.believed.Spec.Taints) != ""
		f.interrupted = tainted && f.usable && m.record.untainted || slices.ContainsFunc(m.Node.Spec.Taints, func(t corev1.Taint) bool { return fit.Repels(t) && g.taints.status(t) })
		m.record.untainted, m.record.interrupted = m.record.untainted || f.usable && !tainted, f.interrupted
	}
	f.timedOut = !f.complete && g.passed(m.since.Add(g.timeout))
	if f.timedOut && f.usable {
		// A node that came late has not had the time to show what the group delivers.
		f.timedOut = g.passed(m.Node.CreationTimestamp.Add(g.timeout / 3))
	}
	switch m.State = stateOf(*f); {
	case m.State == Starting && f.usable:
		m.Expected = g.expected(m.Node)
	case m.State == Failed && f.failed:
		m.Why = fmt.Sprintf("failed: %.200q", m.Failure)
	case m.State == Failed && m.Machine != nil && m.Condition != "":
		m.Why = fmt.Sprintf("was not usable after %s: %s (%s)", g.timeout, m.Why, m.Condition)
	case m.State == Failed:
		m.Why = fmt.Sprintf("was not usable after %s: %s", g.timeout, m.Why)
	}
}
