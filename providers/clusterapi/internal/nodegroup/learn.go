package nodegroup

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/annotations"
	"github.com/headroom-operator/headroom/providers/fit"
)

// This file keeps a group's observed node. It is taken from a node at the moment when that becomes Ready.
// Afterwards the node can only improve it: what a node loses later says nothing about the next one.

// A node may reserve this much of the CPU, memory and disk that were expected without falling short.
const reservedShare = 0.15

// recallObserved takes up the stored observation, unless memory has a later one that is yet to be stored.
func (g *Group) recallObserved(h *history) {
	stored, text := g.Stored.Observed, g.Annotations[crds.AnnotationObservedNode]
	if h.observed = h.observed.For(&g.Settings); h.observed == nil || text != h.observedText && !h.isAheadOf(stored) {
		h.observed, h.improvedBy = stored, nil
	}
	if h.observed != nil && h.observed.Bootstrap != g.Settings.Bootstrap {
		// An older release stored none, and a later change of the template must show.
		h.observed = new(*h.observed)
		h.observed.Bootstrap = g.Settings.Bootstrap
	}
	g.observed, h.observedText = h.observed, text
}

// isAheadOf reports whether memory knows more than an observation that has just been stored. Several nodes
// can arrive in one second, so one of the same second may be our own write from before the last of them.
func (h *history) isAheadOf(stored *annotations.ObservedNode) bool {
	return stored != nil && (h.observed.Seen > stored.Seen || h.observed.Seen == stored.Seen && annotations.Encode(h.observed) != h.observedText)
}

// samples returns, newest first, the members whose nodes are evidence of what the group makes.
func (g *Group) samples() iter.Seq[*Member] {
	return func(yield func(*Member) bool) {
		for _, m := range g.Members {
			if m.Node == nil || !m.Current || !m.WasReady() || m.State == Deleting || !m.Schedulable && !fit.Ready(m.Node) {
				continue
			}
			// An edit of the group drops the observed node, and a fault of that moment must not take its place.
			if !m.record.interrupted && (g.observed != nil || !m.record.unhealthy) && !yield(m) {
				return
			}
		}
	}
}

// learnFromOldNodes uses the nodes that were Ready before this observation. If the newest is not the observed
// one, Headroom missed its arrival. It then goes by what the nodes have in common, since any one may have changed since.
func (g *Group) learnFromOldNodes(h *history, in Input) {
	var newest []*corev1.Node // Those of the observed node's second. A purchase makes several.
	var recent []*Member      // Those that may have been starting together with it.
	for m := range g.samples() {
		created := m.Node.CreationTimestamp.Unix()
		if g.observed == nil || created > g.observed.Created {
			g.learnFromAll(h, in)
		}
		if created == g.observed.Created {
			newest = append(newest, m.Node)
		} else if m.created().Unix() < g.observed.Created-int64(g.timeout.Seconds()) {
			break // The rest were made too early to have registered in that second.
		}
		if len(recent) < maxRecent {
			recent = append(recent, m)
		}
	}
	if len(recent) == 0 {
		return
	}
	overhead, nodes := fit.NewResources(g.observed.Overhead), slices.Clip(newest)
	if len(newest) > 0 {
		overhead = in.Overhead(newest[0].Name)
	}
	for _, m := range recent {
		nodes = append(nodes, m.Node)
	}
	if slices.Equal(nodes, h.improvedBy) && overhead.Equal(fit.NewResources(g.observed.Overhead)) {
		return
	}
	next := *g.observed
	for _, node := range newest {
		g.improve(&next, node)
		learnDevices(&next, node, in)
	}
	g.addMissedVariants(&next, recent)
	next.Overhead, h.improvedBy = overhead.List(), nodes
	g.observed, h.observed = &next, &next
}

func (g *Group) learnFromAll(h *history, in Input) {
	samples := slices.Collect(g.samples())
	slices.SortStableFunc(samples, func(a, b *Member) int { return b.Node.CreationTimestamp.Compare(a.Node.CreationTimestamp.Time) })
	node := *samples[0].Node
	node.Spec.Taints = slices.Clone(node.Spec.Taints)
	for _, other := range samples[1:] {
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return !annotations.HasTaint(other.Node.Spec.Taints, t) })
	}
	for _, other := range samples[1:min(len(samples), maxVariants)] {
		for _, name := range extended(other.Node) {
			if amount(&node, name) == 0 { // Its device plugin may be restarting.
				node.Status.Allocatable = with(node.Status.Allocatable, name, other.Node.Status.Allocatable[name])
			}
		}
	}
	g.describe(h, in)
	next := g.observe(&node, node.CreationTimestamp.Time, in)
	for _, m := range samples[1:min(len(samples), maxVariants)] {
		if undescribed(next.Allocatable, next.Devices) {
			learnDevices(next, m.Node, in)
		}
	}
	if next.Shortfalls > 0 && len(samples) > 1 {
		next.Shortfalls++ // Several nodes agree, so it is no accident.
	}
	last := cmp.Or(g.observed, &annotations.ObservedNode{})
	missed := slices.DeleteFunc(samples, func(m *Member) bool { return g.observed != nil && m.Node.CreationTimestamp.Unix() <= last.Created })
	next.Variants = variantsAfter(last, missed[:min(len(missed), maxRecent)], next.Labels)
	g.observed, h.observed, h.improvedBy = next, next, nil
}

// learnFromArrivals uses the nodes that have just become Ready, given oldest first.
func (g *Group) learnFromArrivals(h *history, in Input, arrivals []*Member) {
	arrivals = slices.DeleteFunc(slices.Clone(arrivals), func(m *Member) bool { return !m.Current || m.facts.interrupted })
	if len(arrivals) == 0 {
		return
	}
	slices.SortStableFunc(arrivals, func(a, b *Member) int { return b.Node.CreationTimestamp.Compare(a.Node.CreationTimestamp.Time) })
	newest, last := arrivals[0], cmp.Or(g.observed, &annotations.ObservedNode{})
	next := new(*last)
	if newest.Node.CreationTimestamp.Unix() >= last.Created {
		if next = g.observe(newest.Node, g.Now, in); !newest.facts.complete {
			next.Why = fmt.Sprintf("the machine %s fell short after %s: %s", newest.name(), g.timeout, newest.Why)
		}
	}
	next.Variants = variantsAfter(last, arrivals, next.Labels)
	g.observed, h.observed, h.improvedBy = next, next, nil
}

// observe describes a node, and notes what it lacks of the best that could be expected.
func (g *Group) observe(node *corev1.Node, seen time.Time, in Input) *annotations.ObservedNode {
	next := &annotations.ObservedNode{
		Digest: g.Settings.Digest, Bootstrap: g.Settings.Bootstrap, Created: node.CreationTimestamp.Unix(), Seen: seen.Unix(),
		Allocatable: fit.NewResources(node.Status.Allocatable).List(), Overhead: in.Overhead(node.Name).List(),
		Labels: map[string]string{}, Taints: g.taints.lasting(node.Spec.Taints),
	}
	if g.observed != nil {
		next.Storage, next.Devices = g.observed.Storage, g.observed.Devices
	}
	learnDevices(next, node, in)
	best := cmp.Or(g.BestCase, g.believed, &corev1.Node{})
	for key, value := range node.Labels {
		if key != corev1.LabelHostname && (metav1.HasLabel(best.ObjectMeta, key) || g.nodesWith(key) >= 0) {
			next.Labels[key] = value
		}
	}
	for key, value := range best.Labels {
		if has, ok := next.Labels[key]; !implied(key) && (!ok || has != value && g.Settings.Labels[key] == value) {
			next.LackedLabels = with(next.LackedLabels, key, value)
		}
	}
	for name, quantity := range best.Status.Allocatable {
		if fallsShort(name, next.Allocatable[name], quantity) {
			next.LackedResources = with(next.LackedResources, name, quantity)
		}
	}
	if g.bestCase(next) != nil {
		// Only a node that was given the chance to do better confirms a shortfall, and lengthens the wait for the next test.
		if next.Shortfalls = 1; g.observed != nil && g.retest != nil {
			next.Shortfalls = g.observed.Shortfalls + 1
		} else if g.observed != nil {
			next.Shortfalls, next.Why = max(g.observed.Shortfalls, 1), g.observed.Why
		}
	}
	return next
}

func fallsShort(name corev1.ResourceName, has, want resource.Quantity) bool {
	if basic(name) {
		return has.AsApproximateFloat64() < want.AsApproximateFloat64()*(1-reservedShare)
	}
	return fit.Amount(name, has) < fit.Amount(name, want)
}

// nodesWith returns how many sample nodes have a label, or -1 if one of them lacks it.
func (g *Group) nodesWith(key string) (count int) {
	for m := range g.samples() {
		if count++; !metav1.HasLabel(m.Node.ObjectMeta, key) {
			return -1
		}
	}
	return count
}

// improve takes in what the observed node has gained since it became Ready. It changes none of next's maps in place.
func (g *Group) improve(next *annotations.ObservedNode, node *corev1.Node) {
	next.Taints = slices.DeleteFunc(slices.Clone(next.Taints), func(t corev1.Taint) bool { return !annotations.HasTaint(node.Spec.Taints, t) })
	for name, quantity := range fit.NewResources(node.Status.Allocatable).List() {
		if had := next.Allocatable[name]; !basic(name) && quantity.Cmp(had) > 0 {
			next.Allocatable = with(next.Allocatable, name, quantity)
		}
	}
	for key, value := range node.Labels {
		_, known := next.Labels[key]
		lacked, wasLacked := next.LackedLabels[key]
		declared, isDeclared := g.Settings.Labels[key]
		switch {
		case key == corev1.LabelHostname || known && (!isDeclared || declared != value || next.Labels[key] == value):
		case isDeclared || g.nodesWith(key) > 1 || wasLacked && next.Why != "":
			next.Labels = with(next.Labels, key, value)
		case (!wasLacked || lacked != value) && g.nodesWith(key) == 1:
			// An agent may label every node late, or somebody may have labelled this one. Only the next node can tell.
			next.LackedLabels = with(next.LackedLabels, key, value)
		}
	}
	g.forgetRemovedLabels(next)
	if g.bestCase(next) == nil {
		next.Shortfalls, next.Why, next.LackedLabels, next.LackedResources = 0, "", nil, nil
	}
}

// forgetRemovedLabels makes a shortfall of each undeclared label that the newest nodes have all lost. It is no
// fault, since an agent may remove one from every node, but pods that select it must not be bought for without end.
func (g *Group) forgetRemovedLabels(next *annotations.ObservedNode) {
	for key, value := range next.Labels {
		if _, declared := g.Settings.Labels[key]; declared || implied(key) {
			continue
		}
		var without int
		for m := range g.samples() {
			if metav1.HasLabel(m.Node.ObjectMeta, key) {
				break
			}
			without++
		}
		if without > 1 {
			next.Labels, next.LackedLabels = maps.Clone(next.Labels), with(next.LackedLabels, key, value)
			delete(next.Labels, key)
			next.Shortfalls, next.Why = max(next.Shortfalls, without-1), "its nodes lose the label "+key+" after they arrive"
		}
	}
}

// observation returns what to store about the group's nodes, for when the newest has gone or changed.
func (g *Group) observation() *annotations.ObservedNode {
	// A group that cannot become empty needs no write until Headroom buys there, or one of its nodes breaks.
	if !g.Settings.OptedIn || g.Settings.Min > 0 && g.Stored.Added == 0 && g.Stored.Observed == nil &&
		!slices.ContainsFunc(g.Members, func(m *Member) bool { return m.State == Unhealthy }) {
		return g.Stored.Observed
	}
	return g.observed
}
