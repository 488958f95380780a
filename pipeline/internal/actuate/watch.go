package actuate

import (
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

// Watch keeps the ledger up from the caches, and replans when it changes. The
// callbacks run after the ledger has taken a change in. Call it before the caches run.
func (s *Stage) Watch(podChanged func(before, after *fit.Pod), nodesChanged func()) {
	replanIf := func(changed bool) {
		if changed {
			s.Replan(context.Background(), 0)
		}
	}
	s.Caches.Pods.OnChange(func(before, after *fit.Pod) {
		var uid types.UID
		if before != nil {
			uid = before.UID
		}
		s.countStart(before, after)
		changed := s.Cluster.ReplacePod(uid, after)
		if changed {
			podChanged(before, after)
		}
		replanIf(changed)
	})
	s.Caches.Nodes.OnChange(func(before, after *corev1.Node) {
		if after == nil {
			s.Cluster.RemoveNode(before.Name)
		} else if !s.Cluster.SetNode(after) {
			return
		}
		nodesChanged()
		replanIf(true)
	})
	s.Caches.Namespaces.OnChange(func(before, after *corev1.Namespace) {
		if after == nil {
			after = &corev1.Namespace{}
			after.Name = before.Name
		}
		// A namespace without pods changes no plan, and a new one has none.
		replanIf(s.Cluster.SetNamespace(after.Name, after.Labels) && before != nil && after.Labels != nil)
	})
	s.Caches.DaemonSets.OnChange(func(before, after *appsv1.DaemonSet) {
		if before != nil && (after == nil || after.UID != before.UID) {
			s.daemonMu.Lock()
			replanIf(s.Cluster.SetDaemon(before.UID, nil))
			s.daemonMu.Unlock()
		}
		if after != nil {
			replanIf(s.reshapeDaemon(after.Namespace, after.Name))
		}
	})
	// What defaults a DaemonSet's pods can come after it does, in a list or in life.
	reshapeAll := func() {
		for _, set := range s.Caches.DaemonSets.All() {
			replanIf(s.reshapeDaemon(set.Namespace, set.Name))
		}
	}
	onAny(s.Caches.LimitRanges, reshapeAll)
	onAny(s.Caches.PriorityClasses, reshapeAll)
	onAny(s.Caches.RuntimeClasses, reshapeAll)
	// A claim that is bound or made can turn a pod into one that waits.
	onAny(s.Caches.Claims, func() { replanIf(true) })
	onAny(s.Caches.Volumes, func() { replanIf(true) })
}

// reshapeDaemon reads the cache under a lock, since several informers call it.
func (s *Stage) reshapeDaemon(namespace, name string) bool {
	s.daemonMu.Lock()
	defer s.daemonMu.Unlock()
	set := s.Caches.DaemonSets.Get(namespace, name)
	return set != nil && s.Cluster.SetDaemon(set.UID, admit.DaemonShape(s.Caches, set))
}

func onAny[T any](i *informer.Informer[T], handle func()) { i.OnChange(func(_, _ *T) { handle() }) }

// countStart notes whether a pod that has just been bound was spared the wait.
func (s *Stage) countStart(before, after *fit.Pod) {
	if !s.Settled() || before == nil || after == nil || before.Bound || !after.Bound || after.Role != fit.RoleWorkload {
		return
	}
	// Preempting a placeholder takes a failed attempt and a nomination, and is no wait for a node.
	inRoom := s.Cluster.HeldSince(after.Node, s.Clock.Now().Add(-heldLately))
	waited := before.UnschedulableSince != 0 && (before.Node == "" || !inRoom)
	if waited || inRoom {
		s.Metrics.PodStarted(context.Background(), waited)
	}
}
