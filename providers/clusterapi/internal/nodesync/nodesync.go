// Package nodesync decides which markers each Node should have after a plan, and brings nodes in line.
// It never adds the leaving taint, which only a give-back does.
package nodesync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/providers/clusterapi/internal/markers"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/nodegroup"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/scaler"
	"github.com/headroom-operator/headroom/providers/fit"
)

// unprotectDelay keeps a node's protection through the moments in which room moves about.
const unprotectDelay = 2 * time.Second

// Syncer works from one plan.
type Syncer struct {
	Snapshot *nodegroup.Snapshot
	Plan     *fit.Plan
	Scaler   *scaler.Scaler
	Markers  markers.Writer
}

// Wanted returns the markers that a node should have.
func (s Syncer) Wanted(node *corev1.Node) markers.Node {
	switch m, has := s.Snapshot.Member(node.Name), markers.Of(node); {
	case s.Snapshot.Problem != nil:
		has.Protected, has.Avoid = has.Protected && s.Plan.Needed[node.Name], false
		return has
	case m == nil:
		return markers.Node{Avoid: s.Plan.Avoid[node.Name]}
	case m.Group != nil && m.Group.Quarantined:
		return has
	case m.Group == nil || m.State == nodegroup.Deleting:
		has.Protected = false
		return has
	default:
		// A failed machine that workloads have found a use for is no longer a failed purchase.
		inUse := m.State == nodegroup.Failed && m.Pods > 0 && m.Schedulable && m.Group.Backoff != nil
		return markers.Node{
			Protected: m.Group.Settings.OptedIn && !markers.PinnedByOthers(node) && (s.Plan.Needed[node.Name] || s.Plan.Squeezed[node.Name]),
			WasUsable: m.Ours && (m.WasReady() || inUse),
			Leaving:   has.Leaving && m.Machine != nil && (m.Group.Stored.Leaving.Has(m.Name) || m.Draining()),
			Avoid:     s.Plan.Avoid[node.Name],
		}
	}
}

// Enqueue calls add for each node whose markers are wrong, with how long to wait before Sync.
// It looks at the nodes of the given groups and, with others set, at those that are in no group.
func (s Syncer) Enqueue(groups []*nodegroup.Group, others bool, add func(node string, after time.Duration)) {
	check := func(node *corev1.Node) {
		has, want := markers.Of(node), s.Wanted(node)
		if has.Protected && want == (markers.Node{WasUsable: has.WasUsable, Leaving: has.Leaving, Avoid: has.Avoid}) {
			add(node.Name, unprotectDelay)
		} else if !want.AreOn(node) {
			add(node.Name, 0)
		}
	}
	for _, g := range groups {
		for _, m := range g.Members {
			if m.Node == nil {
				continue
			}
			// Only a node that holds room, that we bought or that pods should avoid can want a marker.
			if name := m.Node.Name; m.Marked || m.Ours || s.Plan.Needed[name] || s.Plan.Squeezed[name] || s.Plan.Avoid[name] {
				check(m.Node)
			}
		}
	}
	if !others {
		return
	}
	inNoGroup := func(name string) bool { m := s.Snapshot.Member(name); return m == nil || m.Group == nil }
	for _, node := range s.Snapshot.Marked {
		if inNoGroup(node.Name) {
			check(node)
		}
	}
	for name, avoid := range s.Plan.Avoid {
		if avoid && s.Snapshot.Member(name) == nil && s.marked(name) == nil {
			add(name, 0)
		}
	}
}

// marked returns the node with that name if it has a marker, or nil.
func (s Syncer) marked(name string) *corev1.Node {
	if i := slices.IndexFunc(s.Snapshot.Marked, func(n *corev1.Node) bool { return n.Name == name }); i >= 0 {
		return s.Snapshot.Marked[i]
	}
	return nil
}

// Sync gives one node the markers that it should have.
func (s Syncer) Sync(ctx context.Context, name string) error {
	m := s.Snapshot.Member(name)
	if m == nil {
		m = &nodegroup.Member{Node: cmp.Or(s.marked(name), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}})}
	}
	had, want := markers.Of(m.Node), s.Wanted(m.Node)
	if want.AreOn(m.Node) {
		return nil
	}
	if had.Leaving && !want.Leaving && m.Group != nil {
		// Another leader may have listed the machine as leaving since this plan.
		if _, err := s.Scaler.Confirm(ctx, m.Group.Scalable); err != nil {
			return err
		}
	}
	edit := func(live *markers.Node) {
		// A taint that the plan did not see belongs to a give-back that has begun since.
		want.Leaving = live.Leaving && (want.Leaving || !had.Leaving)
		*live = want
	}
	err := s.Markers.EditNode(ctx, name, edit)
	if apierrors.IsForbidden(err) && want.Avoid {
		// An admission policy from an older install refuses that taint, which must not cost the node its other markers.
		want.Avoid = false
		return errors.Join(fmt.Errorf("apply the admission policy of this version, or evicted pods may land where they undo a drain: %w", err), s.Markers.EditNode(ctx, name, edit))
	}
	return err
}
