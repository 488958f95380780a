package clusterapi

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-operator/headroom/providers/clusterapi/internal/objects"
)

// fault is a way in which a simulated machine goes wrong.
type fault string

const (
	neverBoots      fault = "never boots"
	bootsTooLate    fault = "boots after the time-out"
	reportsFailure  fault = "reports a failure"
	neverLabelled   fault = "never gets its label"
	noDevices       fault = "never gets its devices"
	fewDevices      fault = "gets one device"
	agentNeverReady fault = "keeps its start-up taint"

	tainted        fault = "is tainted"
	cordoned       fault = "is cordoned"
	turnsUnready   fault = "turns unready"
	flaps          fault = "flaps"
	vanishes       fault = "vanishes"
	reclaimed      fault = "is reclaimed"
	pluginRestarts fault = "loses its devices for a while"
)

var (
	faultsAtBoot = []fault{neverBoots, bootsTooLate, reportsFailure, neverLabelled, noDevices, fewDevices, agentNeverReady}
	faultsLater  = []fault{tainted, cordoned, turnsUnready, flaps, vanishes, reclaimed, pluginRestarts}
)

// spell is a time in which a share of a group's new machines have the same fault.
type spell struct {
	fault fault
	share float64
	since time.Time
	// bought counts Headroom's purchases on the group meanwhile.
	bought int64
}

// boot plays out a new machine's life. Even one without a fault gets its label, devices and agent late.
func (s *simulation) boot(m *simMachine, f fault) {
	g, delay := m.group, s.between(5*time.Second, 4*time.Minute)
	switch f {
	case neverBoots:
		m.repairs = append(m.repairs, func() { s.delete(m) })
		return
	case reportsFailure:
		s.afterFor(m, delay, func() {
			s.log("%s %s", m.name, f)
			s.patch(objects.KindMachine, m.name, "{status: {deprecated: {v1beta1: {failureMessage: no capacity}}}}")
			s.afterFor(m, time.Minute, func() { s.remediate(m) })
		})
		m.repairs = append(m.repairs, func() { s.delete(m) })
		return
	case bootsTooLate:
		delay += s.config.ProvisionTimeout
	}
	s.afterFor(m, delay, func() {
		s.register(m)
		var last time.Duration
		late := func(wanted, withheld bool, what string, change func(*corev1.Node)) {
			if do := func() { s.edit(m, what, change) }; wanted && withheld {
				m.repairs = append(m.repairs, do)
			} else if wanted {
				last += s.between(0, time.Minute)
				s.afterFor(m, last, do)
			}
		}
		late(g.startupTaint != "", f == agentNeverReady, "loses its start-up taint", setTaint(g.startupTaint, false))
		late(g.devices, f == noDevices, "shows one device", setDevices(1))
		late(g.devices, f == noDevices || f == fewDevices, "shows all devices", setDevices(perMachine))
		late(g.labelled, f == neverLabelled, "gets its label", func(n *corev1.Node) { n.Labels["feature"] = "x" })
		s.afterFor(m, last+s.between(time.Second, 30*time.Second), func() { s.strike(m, f) })
	})
}

// strike gives a running machine one of faultsLater. It ignores the others.
func (s *simulation) strike(m *simMachine, f fault) {
	if s.node(m) == nil || m.deleting {
		return
	}
	setReady := func(status corev1.ConditionStatus) {
		s.edit(m, "has Ready="+string(status), func(n *corev1.Node) {
			n.Status.Conditions[0].Status = status
			setTaint(corev1.TaintNodeNotReady, status != corev1.ConditionTrue)(n)
		})
	}
	vanish := func() {
		s.removeNode(m)
		s.afterFor(m, s.between(0, time.Minute), func() { s.remediate(m) })
		m.repairs = append(m.repairs, func() { s.delete(m) })
	}
	switch f {
	case tainted:
		s.edit(m, string(f), setTaint("example.com/sick", true))
		m.repairs = append(m.repairs, func() { s.edit(m, "is no longer tainted", setTaint("example.com/sick", false)) })
	case cordoned:
		s.edit(m, string(f), func(n *corev1.Node) { n.Spec.Unschedulable = true })
		m.repairs = append(m.repairs, func() { s.edit(m, "is uncordoned", func(n *corev1.Node) { n.Spec.Unschedulable = false }) })
	case turnsUnready:
		setReady(corev1.ConditionFalse)
		s.afterFor(m, unreadyTimeout, func() { s.remediate(m) })
		m.repairs = append(m.repairs, func() { setReady(corev1.ConditionTrue) })
	case flaps:
		var at time.Duration
		for i := range 2 + 2*s.rand.IntN(3) {
			s.afterFor(m, at, func() { setReady([]corev1.ConditionStatus{corev1.ConditionFalse, corev1.ConditionTrue}[i%2]) })
			at += s.between(time.Second, 40*time.Second)
		}
	case vanishes:
		vanish()
	case reclaimed:
		s.edit(m, "gets a notice", setTaint("example.com/spot-notice", true))
		s.afterFor(m, 2*time.Minute, vanish)
	case pluginRestarts:
		if m.group.devices {
			s.edit(m, string(f), setDevices(0))
			s.afterFor(m, s.between(time.Second, 20*time.Minute), func() { s.edit(m, "has its devices again", setDevices(perMachine)) })
		}
	default:
		return
	}
	m.faulty = true
}

// repair does what an administrator must: Headroom leaves alone a node that is unready, cordoned or gone, and
// any machine that it did not buy. With all set, every other fault is repaired too.
func (s *simulation) repair(m *simMachine, all bool) {
	node, member := s.node(m), s.last.Snapshot.Member(m.name)
	ours := member != nil && member.Ours
	lost := node == nil && s.client.ReadMachine(s.machineObject(m)).NodeName != ""
	if all || lost || node != nil && (!ours || !member.Schedulable && node.Spec.Unschedulable || node.Status.Conditions[0].Status != corev1.ConditionTrue) {
		for _, repair := range m.repairs {
			repair()
		}
		m.repairs = nil
	}
}
