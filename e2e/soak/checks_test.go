package soak

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/lab/sim"
)

// These tests need no cluster. Each gives a check of the storm something sound, and then the same with one fault.

// verdict runs a judge in a storm that has been upgraded, and returns its violation.
func verdict(t *testing.T, judge func(*storm)) error {
	s, ctx := newStorm(t, size{})
	close(s.upgraded)
	s.pools = s.newPools()
	for _, p := range s.pools {
		p.storm, p.seen, p.peaks = s, map[string]groupState{}, []peak{{chunks: 2 * perNode}}
	}
	judge(s)
	return context.Cause(ctx)
}

func wantOnlyTheFault(t *testing.T, sound, faulty error, says string) {
	t.Helper()
	if sound != nil {
		t.Errorf("a false alarm: %v", sound)
	}
	if faulty == nil || !strings.Contains(faulty.Error(), says) {
		t.Errorf("the fault gave %v, want %q", faulty, says)
	}
}

func object(t *testing.T, format string, args ...any) *unstructured.Unstructured {
	t.Helper()
	objects, err := lab.ParseManifests(fmt.Appendf(nil, "{apiVersion: v1, "+format+"}", args...))
	if err != nil {
		t.Fatal(err)
	}
	return objects[0]
}

func TestTheCheckOfGroupsCanFail(t *testing.T) {
	type version struct {
		replicas        int
		state, observed string
	}
	backoff := func(left time.Duration) string {
		return fmt.Sprintf(`{"backoff": {"until": %q}}`, time.Now().Add(left).Format(time.RFC3339))
	}
	const draining, fourCPUs = `{"draining": [{"machine": "m"}]}`, `{"allocatable": {"cpu": "4"}}`
	rights := func(p *pool) { close(p.newRights) }
	demand := func(p *pool) { p.peaks[0].chunks = 100 }
	for name, c := range map[string]struct {
		pool                 string
		prepare              func(*pool)
		first, sound, faulty version
		says                 string
	}{
		"a purchase too many": {pool: "rolling", sound: version{replicas: 2}, faulty: version{replicas: 3}, says: "bought twice"},
		"two replacements for one node": {
			pool: "sick", prepare: func(p *pool) { p.writeOff(1) }, sound: version{replicas: 3}, faulty: version{replicas: 4}, says: "bought twice",
		},
		"a runaway after a failure": {
			pool: failingPool, first: version{replicas: 2}, sound: version{replicas: 3}, faulty: version{replicas: 4}, says: "bought twice",
		},
		"a purchase during a back-off": {
			pool: failingPool, sound: version{replicas: 1, state: backoff(-time.Hour)}, faulty: version{replicas: 1, state: backoff(time.Hour)}, says: "during a back-off",
		},
		"past the operator's cap": {pool: "dear", prepare: demand, sound: version{replicas: 3}, faulty: version{replicas: 4}, says: "its cap pays for 3"},
		"past a buffer's cap":     {pool: "capped", prepare: demand, sound: version{replicas: 2}, faulty: version{replicas: 3}, says: "its cap pays for 2"},
		"a give-back that the cloud would choose": {
			pool: unchoosablePool, first: version{replicas: 2}, sound: version{replicas: 2}, faulty: version{replicas: 1}, says: "must stay",
		},
		"a drain without the right":  {pool: drainedPool, faulty: version{state: draining}, says: "is being drained"},
		"a drain without the opt-in": {pool: "rolling", prepare: rights, faulty: version{state: draining}, says: "is being drained"},
		"a changed belief about the bystander's nodes": {
			pool: bystanderPool, first: version{observed: fourCPUs}, sound: version{observed: fourCPUs},
			faulty: version{observed: `{"allocatable": {"cpu": "4"}, "taints": [{"key": "k"}]}`}, says: "the belief about",
		},
	} {
		t.Run(name, func(t *testing.T) {
			after := func(last version) error {
				return verdict(t, func(s *storm) {
					p := s.pool(c.pool)
					if c.prepare != nil {
						c.prepare(p)
					}
					for generation, v := range []version{c.first, last} {
						group := object(t, "kind: MachineDeployment, metadata: {generation: %d}, spec: {replicas: %d}", generation, v.replicas)
						group.SetAnnotations(map[string]string{
							crds.AnnotationAdded: fmt.Sprint(v.replicas), crds.AnnotationState: v.state, crds.AnnotationObservedNode: v.observed,
						})
						p.judge(p.specs[0], group)
					}
				})
			}
			wantOnlyTheFault(t, after(c.sound), after(c.faulty), c.says)
		})
	}
}

func saying(status metav1.ConditionStatus, reason string) *crds.CapacityBuffer {
	return &crds.CapacityBuffer{Status: crds.CapacityBufferStatus{Conditions: []metav1.Condition{{Type: crds.ConditionAvailable, Status: status, Reason: reason}}}}
}

func TestTheOtherChecksCanFail(t *testing.T) {
	available, stale := saying(metav1.ConditionTrue, crds.ReasonRoomAvailable), saying(metav1.ConditionUnknown, crds.ReasonStaleView)
	burst := func(phase corev1.PodPhase) error {
		return allRun([]string{"a"}, []corev1.Pod{{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Status: corev1.PodStatus{Phase: phase}}})
	}
	bystander := func(buffer *crds.CapacityBuffer) error {
		return verdict(t, func(s *storm) { s.judgeBystander(available, buffer) })
	}
	deleted := func(buffer string) error {
		return verdict(t, func(s *storm) {
			s.judgePod(object(t, "kind: Pod, metadata: {annotations: {headroom.sh/for: %s}}", buffer), true)
		})
	}
	sized := func(size int32) error {
		return verdict(t, func(s *storm) { s.judgeSize(&crds.CapacityBuffer{Status: crds.CapacityBufferStatus{Replicas: &size}}) })
	}
	evicted := func(namespace, pod string) error {
		var r lab.Request
		r.Object.Subresource, r.Object.Namespace, r.Object.Name = "eviction", namespace, pod
		return verdict(t, func(s *storm) { s.judgeEvictions([]lab.Request{r}) })
	}
	reported := func(waste float64) error {
		const series = "headroom_machines_hourly_cost{node_group=\"MachineDeployment/m/g\",part=%q} %v\n"
		return addsUp(fmt.Sprintf(series+series, "buffers", 0.75, "waste", waste), map[string]float64{"g": 1})
	}
	stranded := func(state string) (err error) {
		group := object(t, "kind: MachineDeployment, metadata: {name: wide-0, annotations: {headroom.sh/state: '%s'}}", state)
		_ = verdict(t, func(s *storm) { err = s.isStranded(group) })
		return err
	}
	left := func(fields string) error { return isMarked(object(t, "kind: Node, %s", fields)) }
	onNode := func(change func(*corev1.Node)) error {
		node := sim.Machine{Capacity: lab.Resources(fmt.Sprint(lab.GPU, "=1"))}.Node("n")
		change(node)
		return fitOn([]corev1.Node{*node}, perNode, 0)
	}
	onSoundNode := onNode(func(*corev1.Node) {})
	backedOff := func(until time.Time) error {
		return backedOffSince(object(t, `kind: MachineDeployment, metadata: {annotations: {headroom.sh/state: '{"backoff": {"until": %q}}'}}`, until.Format(time.RFC3339)), dawn)
	}
	rolled := func(versions ...string) error {
		var machines []unstructured.Unstructured
		for _, version := range versions {
			machines = append(machines, *object(t, "kind: Machine, spec: {version: %s}", version))
		}
		return rolledOut(machines, 1, "new")
	}
	capped := func(reason string) error {
		return availableIs(saying(metav1.ConditionFalse, reason), metav1.ConditionFalse, crds.ReasonBudgetReached)
	}
	on := func(hosts ...string) []string { return hosts }
	apart := keptApart(2, on("a"), on("a"), on("b", "c"))

	for name, c := range map[string]struct {
		sound, faulty error
		says          string
	}{
		"a pod of a burst waits": {burst(corev1.PodRunning), burst(corev1.PodPending), "does not run"},
		"a promise on a stale view": {
			availableIs(stale, metav1.ConditionUnknown, crds.ReasonStaleView), availableIs(available, metav1.ConditionUnknown, crds.ReasonStaleView), "want Unknown",
		},
		"room on a tainted node":          {onSoundNode, onNode(func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{spotNotice} }), "on 0 sound nodes"},
		"room on a node without its GPUs": {onSoundNode, onNode(func(n *corev1.Node) { n.Status.Allocatable = lab.Resources(fmt.Sprint(lab.GPU, "=0")) }), "on 0 sound nodes"},
		"room on an unready node": {
			onSoundNode, onNode(func(n *corev1.Node) { n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady}} }), "on 0 sound nodes",
		},
		"an outage without a new back-off":    {backedOff(dawn.Add(time.Minute)), backedOff(dawn.Add(-time.Minute)), "its state is"},
		"a rollout that never ends":           {rolled("new"), rolled("old"), "has the version"},
		"a rollout's surge that stays":        {rolled("new"), rolled("new", "new"), "there are 2"},
		"a cap that is not named":             {capped(crds.ReasonBudgetReached), capped(crds.ReasonInfeasible), "want False BudgetReached"},
		"a missing right that is not named":   {tellsOfBlockedDrains("reason=DrainBlocked"), tellsOfBlockedDrains("reason=Bought"), "has no DrainBlocked"},
		"a size that stays at the floor":      {hasGrown(sizeFloor + 1), hasGrown(sizeFloor), "its floor is"},
		"a negative cost":                     {reported(0.25), reported(-0.25), "is no cost"},
		"the bystander loses its room":        {bystander(stale), bystander(saying(metav1.ConditionFalse, crds.ReasonWaitingForNodes)), "lost its room"},
		"the bystander is quarantined":        {bystander(available), bystander(saying(metav1.ConditionUnknown, crds.ReasonNotModelled)), "lost its room"},
		"an upgrade replaces a placeholder":   {deleted("fixed/buffer-0"), deleted(bystanderPool + "/buffer-0"), "was deleted"},
		"a size above the ceiling":            {sized(sizeCeiling), sized(sizeCeiling + 1), "sized itself"},
		"a size below the floor":              {sized(sizeFloor), sized(sizeFloor - 1), "sized itself"},
		"an eviction against a budget":        {evicted(drainedPool, smallApp), evicted(drainedPool, guardedApp), "tried to evict"},
		"an eviction without the opt-in":      {evicted(drainedPool, smallApp), evicted("wide", smallApp), "tried to evict"},
		"waste that is not reported":          {reported(0.25), reported(0), "Headroom reports 0.75"},
		"a list at rest":                      {onlyWatches([]lab.Request{{Verb: "watch"}}), onlyWatches([]lab.Request{{Verb: "list"}}), "called list"},
		"a give-back that is never cleared":   {stranded(`{"backoff": {}}`), stranded(`{"backoff": {}, "leaving": {}}`), "has headroom.sh/state"},
		"cleanup leaves a taint":              {left("spec: {taints: [{key: other}]}"), left("spec: {taints: [{key: headroom.sh/avoid}]}"), "has the taints"},
		"cleanup leaves a blocker":            {left("metadata: {labels: {a: b}}"), left("metadata: {labels: {headroom.sh/blocks: b}}"), "has headroom.sh/blocks"},
		"a host lacks its blocker":            {apart, keptApart(2, on("a"), nil, on("b", "c")), "the blockers on []"},
		"a placeholder is beside a pod":       {apart, keptApart(2, on("a"), on("a"), on("a", "c")), "the placeholders"},
		"a placeholder is counted, not bound": {apart, keptApart(2, on("a"), on("a"), on("", "c")), "the placeholders"},
	} {
		t.Run(name, func(t *testing.T) { wantOnlyTheFault(t, c.sound, c.faulty, c.says) })
	}
}
