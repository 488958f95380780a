package placeholder

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/fit"
)

// bufferState is what is kept about a buffer between plans, under the provider's lock.
type bufferState struct {
	// template was made from source and anchored.
	template *podTemplate
	source   *corev1.PodTemplateSpec
	anchored bool

	// created and deleted are our writes that the cache has yet to show, by name and UID.
	created map[string]time.Time
	deleted map[types.UID]time.Time
	adopted sets.Set[types.UID]
	// refusal is why the server last refused a pod, and retryAt when to try again.
	refusal string
	retryAt time.Time
	backoff wait.Backoff
	// noBlockersUntil is set after the server has refused a blocker, and uselessUntil after nodes came in vain.
	noBlockersUntil, uselessUntil time.Time
	// wasShort says that the buffer was not Available when it was first seen, and that the caches have been filling since.
	wasShort bool
}

// placeholderSet is one buffer's placeholders within a survey.
type placeholderSet struct {
	// buffer and template are nil if the buffer is gone and only its placeholders remain.
	buffer   *providers.Buffer
	template *podTemplate
	pods     []*fit.Pod
	// nodes are those that pods are bound to, and waiting the pods that the scheduler has found no node for.
	nodes   []*corev1.Node
	waiting []*fit.Pod
	// avoided is the part of barred that placeholders avoid by node affinity. blocked hosts get blockers.
	barred, avoided barred
	blocked         []blockedHost
	blockers        []*fit.Pod
	// stranded holds the pods that should make way for one on another node.
	stranded map[types.UID]bool
	// refusal is the API server's, and noNode an autoscaler's. unpriced names something whose price cannot be read.
	refusal, noNode, unpriced string
	wasShort, backsOff        bool
	// withoutPorts says that some lack the host ports of their shape.
	withoutPorts bool
}

type survey struct {
	*provider
	pending bool
	problem string
	owners  []metav1.OwnerReference
	buffers map[types.UID]*placeholderSet
	// prices is by node.
	prices        map[string]float64
	pricesFilling bool
	// scanned says that the index of hosts was made in this survey.
	scanned bool
}

func (p *provider) Survey(_ context.Context, view fit.View, buffers []*providers.Buffer) providers.Survey {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := &survey{provider: p, pending: !p.classes.Synced() && p.classes.Err() == nil, problem: p.classProblem(), buffers: map[types.UID]*placeholderSet{}}
	for _, b := range buffers {
		isNew := p.states[b.UID] == nil
		m := p.stateOf(b.UID)
		if c := meta.FindStatusCondition(b.Object.Status.Conditions, crds.ConditionAvailable); isNew && c != nil {
			m.wasShort = c.Status != metav1.ConditionTrue
		}
		if anchored := view.Anchored(b.Shape); m.source != b.Template || m.anchored != anchored {
			template := p.newPodTemplate(b, anchored)
			if m.template != nil && m.template.digest != template.digest {
				m.uselessUntil = time.Time{}
			}
			m.template, m.source, m.anchored = template, b.Template, anchored
		}
		s.buffers[b.UID] = &placeholderSet{buffer: b, template: m.template, barred: view.Barred(b.Shape), refusal: m.refusal}
	}
	for pod := range view.Pods(p.Namespace, anyBlocker) {
		h := s.setOf(types.UID(pod.Shape.Labels[crds.LabelBlocks]))
		h.blockers = append(h.blockers, pod)
	}
	s.planHosts(view, buffers)
	for uid, pods := range view.Placeholders() {
		s.setOf(uid).add(view, pods, p.Clock.Now())
	}
	for _, b := range buffers {
		if h := s.buffers[b.UID]; len(h.waiting) > 0 && !h.backsOff && s.uselessNodes(view, h) >= maxUselessNodes {
			p.states[b.UID].uselessUntil = p.Clock.Now().Add(uselessBackoff)
			p.replan()
		}
	}
	s.owners = ownedBy(p.classes.Get("", PriorityClass))
	s.priceNodes()
	s.readDecisions()
	maps.DeleteFunc(p.states, func(uid types.UID, _ *bufferState) bool { return s.buffers[uid] == nil })
	return s
}

// planHosts decides how each buffer's placeholders keep off its barred hosts. The buffers of a namespace share one cap on blockers, oldest first.
func (s *survey) planHosts(view fit.View, buffers []*providers.Buffer) {
	var barring []*placeholderSet
	for _, b := range buffers {
		h, m := s.buffers[b.UID], s.states[b.UID]
		if h.avoided = h.barred; len(h.barred[corev1.LabelHostname]) == 0 && m.uselessUntil.IsZero() {
			continue
		}
		if h.backsOff = s.isBefore(m.uselessUntil); !h.backsOff && len(h.barred[corev1.LabelHostname]) > 0 && b.Count > 0 && mayHavePods(b) && !s.isBefore(m.noBlockersUntil) {
			barring = append(barring, h)
			s.karpenter = s.karpenter || len(h.blockers) > 0
		}
	}
	if !s.karpenter && len(barring) > 0 {
		s.refreshHosts(view)
	}
	if !s.karpenter {
		return
	}
	slices.SortFunc(barring, func(a, b *placeholderSet) int {
		return cmp.Or(a.buffer.Created.Compare(b.buffer.Created), cmp.Compare(a.buffer.UID, b.buffer.UID))
	})
	used := map[string]int{}
	for _, h := range barring {
		namespace := h.buffer.Object.Namespace
		h.blockHosts(view, s.barredNodes(view, h), int(s.config.MaxPerBuffer)-used[namespace])
		used[namespace] += len(h.blocked)
	}
}

// isBefore reports whether a time is still to come and, if so, asks for a plan then.
func (p *provider) isBefore(until time.Time) bool {
	left := until.Sub(p.Clock.Now())
	if left > 0 {
		p.Replan(context.Background(), left)
	}
	return left > 0
}

func (s *survey) setOf(buffer types.UID) *placeholderSet {
	if s.buffers[buffer] == nil {
		s.buffers[buffer] = &placeholderSet{}
	}
	return s.buffers[buffer]
}

func (h *placeholderSet) add(view fit.View, pods []*fit.Pod, now time.Time) {
	h.pods, h.stranded = pods, map[types.UID]bool{}
	avoiding := sync.OnceValue(h.barredDigest) // Only a pod that waits needs it, and there may be thousands of hosts.
	for _, pod := range pods {
		node := view.Node(pod.Node)
		switch {
		case pod.Bound && stranded(pod, node, now) || h.barred.misplaces(pod, node, avoiding):
			h.stranded[pod.UID] = true
		case pod.Bound && node != nil:
			h.nodes = append(h.nodes, node.Object())
		case pod.UnschedulableSince != 0 && !pod.Terminating && h.template.made(pod):
			h.waiting = append(h.waiting, pod)
		}
		h.withoutPorts = h.withoutPorts || h.template.made(pod) && pod.Shape.Labels[labelWithoutPorts] != ""
	}
}

// barredDigest changes when a waiting placeholder must be made again. One that only a blocker kept off a node would not notice its end.
func (h *placeholderSet) barredDigest() string {
	var nodes []string
	for _, host := range h.blocked {
		nodes = append(nodes, host.node)
	}
	if len(nodes) == 0 {
		return h.avoided.digest()
	}
	return short(fmt.Append(nil, h.avoided.digest(), nodes))
}

// placeholder returns the pod to create.
func (h *placeholderSet) placeholder(name string, withPorts bool) *corev1.Pod {
	pod := h.template.build(name, withPorts, h.avoided)
	if digest := h.barredDigest(); digest != "" {
		pod.Labels[labelBarred] = digest
	}
	return pod
}

// readDecisions finds the buffers for which the autoscalers will add no node.
func (s *survey) readDecisions() {
	var needed bool
	for _, h := range s.buffers {
		needed = needed || len(h.waiting) > 0
	}
	var known decisions
	events, filling := s.decisions.get(needed)
	if events != nil {
		known = latest(events.All())
	}
	for uid, h := range s.buffers {
		m := s.stateOf(uid)
		m.wasShort = m.wasShort && (filling || s.pricesFilling || s.pending)
		h.noNode, h.wasShort = known.refusal(h.waiting), m.wasShort
		if !s.karpenter && known.includes(karpenter, h.waiting) {
			s.karpenter = true // It has no node yet.
			s.replan()
		}
	}
}

// stranded reports whether the scheduler would no longer bind the pod where it
// is. One that it would bind there again must stay, or be replaced for ever.
func stranded(pod *fit.Pod, node *fit.Node, now time.Time) bool {
	if node == nil {
		return now.Sub(time.Unix(pod.Created, 0)) > unseenFor // A young pod's node may not be in the cache yet.
	}
	// Karpenter evicts it once a new node is ready. A successor made before that could get a node of its own.
	disrupted := slices.ContainsFunc(node.Object().Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == "karpenter.sh/disrupted" })
	return !disrupted && !admits(pod.Shape, node.Object())
}

func admits(shape *fit.Shape, node *corev1.Node) bool {
	repels := func(taint corev1.Taint) bool {
		tolerates, _ := shape.Tolerates(taint)
		return fit.Repels(taint) && !tolerates
	}
	cordoned := node.Spec.Unschedulable && repels(corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	return shape.Selects(node) && !slices.ContainsFunc(node.Spec.Taints, repels) && !cordoned
}

func (p *provider) stateOf(uid types.UID) *bufferState {
	m := p.states[uid]
	if m == nil {
		m = &bufferState{created: map[string]time.Time{}, deleted: map[types.UID]time.Time{}, adopted: sets.New[types.UID](), backoff: createBackoff}
		p.states[uid] = m
	}
	return m
}

func (s *survey) Supply() fit.Supply { return fit.Supply{NodePrices: s.prices} }

func mayHavePods(b *providers.Buffer) bool {
	return b != nil && !b.ServedElsewhere && b.Shape.Preempts(fit.PlaceholderPriority)
}

// wanted returns how many placeholders the buffer should have.
func (s *survey) wanted(b *providers.Buffer, outcome *fit.Outcome) int64 {
	if !mayHavePods(b) {
		return 0
	}
	if h := s.buffers[b.UID]; h.backsOff {
		return min(outcome.Want, int64(len(h.nodes)))
	}
	return min(outcome.Want, s.config.MaxPerBuffer)
}
