package actuate

import (
	"cmp"
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/pipeline/internal/admit"
	"github.com/headroom-operator/headroom/providers/fit"
	"github.com/headroom-operator/headroom/providers/informer"
)

// heldLately covers the time between a waiting pod being given a buffer's room and its binding.
const heldLately = 5 * time.Second

// otherPodsDelay gathers into one plan the pods that seem to change nothing.
const otherPodsDelay = 200 * time.Millisecond

// Watch keeps the ledger up from the caches, and replans when it changes. The
// callbacks run after the ledger has taken a change in. Call it before the caches run.
func (s *Stage) Watch(podChanged func(before, after *fit.Pod), nodesChanged func()) {
	replanIf := func(changed bool) {
		if changed {
			s.Replan(context.Background(), 0)
		}
	}
	// A panic in a callback has the event repeated, and by then the ledger shows no change.
	unannounced, nodesUnannounced := map[types.UID]bool{}, false
	s.Caches.Pods.OnChange(func(before, after *fit.Pod) {
		waited, counts := s.startOf(before, after)
		if uid := cmp.Or(before, after).UID; s.Cluster.ReplacePod(uid, after) || unannounced[uid] || before == nil {
			unannounced[uid] = true
			podChanged(before, after)
			if s.Cluster.Pressing(before, after) {
				replanIf(true)
			} else {
				s.Replan(context.Background(), otherPodsDelay)
			}
			delete(unannounced, uid)
		}
		if s.PodSeen != nil {
			s.PodSeen(before, after)
		}
		if counts { // Last, so that a repeat does not count twice.
			s.Metrics.PodStarted(context.Background(), waited)
		}
	})
	s.Caches.Nodes.OnChange(func(before, after *corev1.Node) {
		if after == nil {
			s.Cluster.RemoveNode(before.Name)
		} else if !s.Cluster.SetNode(after) && !nodesUnannounced {
			return
		}
		nodesUnannounced = true
		nodesChanged()
		replanIf(true)
		nodesUnannounced = false
	})
	s.Caches.Namespaces.OnChange(func(before, after *corev1.Namespace) {
		// A namespace without pods changes no plan, and a new or deleted one has none.
		labels := cmp.Or(after, &corev1.Namespace{}).Labels
		replanIf(s.Cluster.SetNamespace(cmp.Or(after, before).Name, labels) && before != nil && labels != nil)
	})
	s.Caches.DaemonSets.OnChange(func(before, after *appsv1.DaemonSet) {
		if before != nil && (after == nil || after.UID != before.UID) {
			replanIf(s.forgetDaemon(before.UID))
		}
		if after != nil {
			replanIf(s.reshapeDaemon(after.Namespace, after.Name))
		}
	})
	// The objects that default a DaemonSet's pods can arrive or change after it does.
	reshapeAll := func() {
		for _, set := range s.Caches.DaemonSets.All() {
			replanIf(s.reshapeDaemon(set.Namespace, set.Name))
		}
	}
	onAny(s.Caches.LimitRanges, reshapeAll)
	onAny(s.Caches.PriorityClasses, reshapeAll)
	onAny(s.Caches.RuntimeClasses, reshapeAll)
	// A claim that is bound or made can turn a pod into one that waits, and the other storage objects change what a node takes.
	s.CSI.Watch(func() { replanIf(true) })
	s.watchDevices(nodesChanged)
}

func (s *Stage) forgetDaemon(uid types.UID) bool {
	s.daemonMu.Lock()
	defer s.daemonMu.Unlock()
	return s.Cluster.SetDaemon(uid, nil)
}

// reshapeDaemon reads the cache under a lock, since several informers call it.
func (s *Stage) reshapeDaemon(namespace, name string) bool {
	s.daemonMu.Lock()
	defer s.daemonMu.Unlock()
	set := s.Caches.DaemonSets.Get(namespace, name)
	return set != nil && s.Cluster.SetDaemon(set.UID, admit.DaemonShape(s.Caches, set))
}

func onAny[T any](i *informer.Informer[T], handle func()) { i.OnChange(func(_, _ *T) { handle() }) }

// startOf reports whether a pod that has just been bound waited for a node. It counts if it did, or used a buffer's room.
func (s *Stage) startOf(before, after *fit.Pod) (waited, counts bool) {
	if !s.Settled() || before == nil || after == nil || before.Bound || !after.Bound || after.Role != fit.RoleWorkload {
		return false, false
	}
	// A pod that preempts a placeholder is briefly unschedulable, which does not count as waiting.
	inRoom := s.Cluster.HeldSince(after.Node, s.Clock.Now().Add(-heldLately))
	waited = before.UnschedulableSince != 0 && (before.Node == "" || !inRoom)
	return waited, waited || inRoom
}
