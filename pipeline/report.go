package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/actuate"
	"github.com/headroom-operator/headroom/pipeline/internal/caches"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
	"github.com/headroom-operator/headroom/pipeline/internal/status"
	"github.com/headroom-operator/headroom/providers"
	"github.com/headroom-operator/headroom/providers/fit"
)

// Report is one plan, for people. Its JSON is the command line's output: add fields, but change none.
type Report struct {
	Buffers    []BufferReport        `json:"buffers"`
	NodeGroups []providers.NodeGroup `json:"nodeGroups,omitempty"`
	// Bill is for all node groups, even where only some are shown.
	Bill Bill `json:"bill,omitzero"`
	// APIs names the machine APIs in use, and Problem says why one cannot be used.
	APIs    []string `json:"apis,omitempty"`
	Problem error    `json:"-"`
}

// BufferReport is what a plan gives one buffer.
type BufferReport struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Strategy  string `json:"strategy"`
	// Provider is empty if Headroom does not serve the buffer, or if that is not known.
	Provider string `json:"provider,omitempty"`
	Standing `json:",inline"`
	// Reported is the buffer's status, where that is not what the plan comes to.
	Reported *Standing `json:"reported,omitempty"`
	// Count tells how Wanted came about.
	Count string `json:"count,omitempty"`
	// Chunk is what one chunk requests, and Held what all the ready ones do.
	Chunk      corev1.ResourceList `json:"chunk,omitempty"`
	Held       corev1.ResourceList `json:"held,omitempty"`
	HourlyCost float64             `json:"hourlyCost,omitempty"`
	// BuyingHourlyCost is what the machines that the plan buys would add to HourlyCost.
	BuyingHourlyCost float64            `json:"buyingHourlyCost,omitempty"`
	Nodes            []Room             `json:"nodes,omitempty"`
	Choices          []providers.Choice `json:"choices,omitempty"`
	// NoRequests says that the pod requests nothing, so that its chunks keep no room.
	NoRequests bool `json:"noRequests,omitempty"`
	// Invalid says what is wrong with the buffer's own spec, annotations or pod, whatever the state of the cluster.
	Invalid string `json:"invalid,omitempty"`
	// Pod is that of one chunk, or nil. It must not be changed.
	Pod *corev1.PodTemplateSpec `json:"-"`

	countsPods labels.Selector
}

// IsFor reports whether a pod of the buffer's namespace is one of those that it keeps room for:
// for-pods or counts-pods selects it, or it has the labels of the buffer's pod, in whatever revision.
func (r *BufferReport) IsFor(pod labels.Set) bool {
	if r.Pod == nil {
		return false
	}
	own := maps.Clone(r.Pod.Labels)
	delete(own, appsv1.DefaultDeploymentUniqueLabelKey)
	delete(own, appsv1.StatefulSetRevisionLabel)
	return r.countsPods != nil && r.countsPods.Matches(pod) || len(own) > 0 && labels.SelectorFromValidatedSet(own).Matches(pod)
}

// Standing is a buffer's chunks and its Available condition.
type Standing struct {
	// Ready is nil if a status does not say.
	Ready     *int64                 `json:"ready,omitempty"`
	Wanted    int64                  `json:"wanted"`
	Available metav1.ConditionStatus `json:"available"`
	Reason    string                 `json:"reason,omitempty"`
	Message   string                 `json:"message,omitempty"`
}

// Room is a buffer's chunks on one node.
type Room struct {
	Node   string `json:"node"`
	Chunks int64  `json:"chunks"`
}

// ReportOfStatus is what can be told from the buffer alone.
func ReportOfStatus(buffer *crds.CapacityBuffer) BufferReport {
	r := BufferReport{Namespace: buffer.Namespace, Name: buffer.Name, Strategy: buffer.Strategy()}
	r.Wanted, r.Available = int64(ptr.Deref(buffer.Status.Replicas, 0)), metav1.ConditionUnknown
	if ready := buffer.Status.ReadyReplicas; ready != nil {
		r.Ready = new(int64(*ready))
	}
	if c := meta.FindStatusCondition(buffer.Status.Conditions, crds.ConditionAvailable); c != nil {
		if r.Available, r.Reason, r.Message = c.Status, c.Reason, c.Message; c.ObservedGeneration != buffer.Generation {
			r.Available, r.Message = metav1.ConditionUnknown, "of an earlier spec: "+c.Message
		}
	}
	if c := meta.FindStatusCondition(buffer.Status.Conditions, crds.ConditionReadyForProvisioning); c != nil {
		r.Count = c.Message
	}
	return r
}

// WithdrawnStatus returns a buffer's status less what Headroom wrote, and whether that is a change.
func WithdrawnStatus(buffer *crds.CapacityBuffer) (crds.CapacityBufferStatus, bool) {
	return status.WithoutOurs(buffer)
}

func (p *Pipeline) report(round *actuate.Round) (*Report, error) {
	report := &Report{Buffers: []BufferReport{}}
	for _, name := range slices.Sorted(maps.Keys(round.Surveys)) {
		reporter, ok := round.Surveys[name].(providers.Reporter)
		if !ok {
			continue
		}
		fleet := reporter.Report(round.Plan)
		if fleet.Pending {
			return nil, fmt.Errorf("node groups are %w", caches.ErrFilling)
		}
		report.NodeGroups, report.Problem = append(report.NodeGroups, fleet.Groups...), errors.Join(report.Problem, fleet.Problem)
		if fleet.API != "" {
			report.APIs = append(report.APIs, fleet.API)
		}
	}
	p.addKeptPods(report.NodeGroups)
	report.Bill = billOf(report.NodeGroups)
	for _, placed := range round.Placed {
		if placed.Verdict.Pending {
			return nil, fmt.Errorf("the objects of the %s provider are %w", placed.Provider, caches.ErrFilling)
		}
		report.Buffers = append(report.Buffers, reportOf(placed, round))
	}
	for _, resolved := range p.results.Resolved.All() {
		if resolved.Provider == "" {
			r := ReportOfStatus(resolved.Buffer)
			r.Reason, r.Message = crds.EventStrategyIgnored, "Headroom has no provider for the strategy "+r.Strategy+", and leaves the buffer to another controller"
			report.Buffers = append(report.Buffers, r)
		}
	}
	slices.SortFunc(report.Buffers, func(a, b BufferReport) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return report, nil
}

func reportOf(placed *result.Placed, round *actuate.Round) BufferReport {
	r, available := ReportOfStatus(placed.Buffer), status.Available(placed)
	reported := r.Standing
	r.Provider, r.Count = placed.Provider, status.ReadyForProvisioning(placed, nil).Message
	r.Standing = Standing{Ready: new(int64(0)), Available: available.Status, Reason: available.Reason, Message: available.Message}
	if problem := placed.Problem; problem != nil && problem.IsMistake() {
		r.Invalid = problem.Message
	}
	if granted := placed.Granted; granted != nil {
		r.Ready, r.Wanted = new(placed.Outcome.Ready), granted.Count
		r.Chunk, r.Held, r.HourlyCost = withoutPodSlots(granted.Shape.Requests), held(placed), placed.Verdict.HourlyCost
		r.Pod, r.NoRequests, r.countsPods = granted.Template, placed.Count.NoRequests, placed.Settings.CountsPods
		if placed.Settings.ForPods != nil {
			r.countsPods = placed.Settings.ForPods
		}
		r.BuyingHourlyCost = placed.Outcome.PurchaseCost
		for _, holding := range placed.Outcome.Nodes {
			r.Nodes = append(r.Nodes, Room{Node: holding.Name, Chunks: holding.Chunks})
		}
		if reporter, ok := round.Surveys[placed.Provider].(providers.Reporter); ok {
			r.Choices = reporter.Choices(granted, round.Plan)
		}
	}
	if reported.Available != r.Available || reported.Reason != r.Reason || reported.Wanted != r.Wanted || ptr.Deref(reported.Ready, *r.Ready) != *r.Ready {
		r.Reported = &reported
	}
	return r
}

// addKeptPods fills in the workload pods of the nodes that have not gone back.
func (p *Pipeline) addKeptPods(groups []providers.NodeGroup) {
	onNode := map[string][]*fit.Pod{}
	for _, pod := range p.caches.Pods.All() {
		if pod.Bound && !pod.Ended && pod.Role == fit.RoleWorkload {
			onNode[pod.Node] = append(onNode[pod.Node], pod)
		}
	}
	for _, group := range groups {
		for i := range group.Kept {
			kept := &group.Kept[i]
			var used fit.Resources
			for _, pod := range onNode[kept.Node] {
				kept.Pods, used = append(kept.Pods, pod.Shape.Namespace+"/"+pod.Name), used.Plus(pod.Shape.Requests, 1)
			}
			slices.Sort(kept.Pods)
			if node := p.caches.Nodes.Get("", kept.Node); node != nil {
				for name, size := range fit.NewResources(node.Status.Allocatable).All() {
					kept.Used = max(kept.Used, float64(used.Get(name))/float64(max(size, 1)))
				}
			}
		}
	}
}
