package soak

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/lab/sim"
)

// groupState is the last that the watch has shown of a group.
type groupState struct {
	replicas   int
	generation int64
	// leaving says that a give-back has begun, and has yet to lower the replicas.
	leaving  bool
	observed observedNode
}

// storedState is what the checks read of headroom.sh/state.
type storedState struct {
	Leaving *struct{ Paid bool }
	Backoff *struct {
		Until    time.Time
		Machines []string
	}
	Draining []any
}

// observedNode is what Headroom believes about a group's next node.
type observedNode struct {
	Allocatable, Labels map[string]string
	Taints              []corev1.Taint
}

func stateOf(group *unstructured.Unstructured) (state storedState) {
	_ = json.Unmarshal([]byte(group.GetAnnotations()[crds.AnnotationState]), &state) // Absent is zero.
	return state
}

func machineResource(kind lab.GroupKind) schema.GroupVersionResource {
	return sim.Resource(sim.ClusterAPI.WithKind(string(kind)))
}

func nodesFor(pods int) int { return (pods + perNode - 1) / perNode }

// keepWatch judges every version of every group, machine, node, pod and buffer, on watches that do not go through the proxies.
func (s *storm) keepWatch(ctx context.Context) error {
	original := map[string]bool{}
	for _, p := range s.pools {
		for _, group := range p.groups {
			machines, err := group.Machines(ctx)
			if err != nil {
				return err
			}
			for _, machine := range machines {
				original[machine.GetName()] = true
			}
		}
	}
	workload := dynamicinformer.NewDynamicSharedInformerFactory(s.Dynamic, 0)
	management := dynamicinformer.NewDynamicSharedInformerFactory(s.Management.Dynamic, 0)
	watch := func(factory dynamicinformer.DynamicSharedInformerFactory, resource schema.GroupVersionResource, judge func(*unstructured.Unstructured, bool)) error {
		changed := func(event any) {
			object := event.(*unstructured.Unstructured)
			judge(object, object.GetDeletionTimestamp() != nil)
		}
		_, err := factory.ForResource(resource).Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc: changed, UpdateFunc: func(_, event any) { changed(event) },
			DeleteFunc: func(event any) {
				if tombstone, ok := event.(cache.DeletedFinalStateUnknown); ok {
					event = tombstone.Obj
				}
				judge(event.(*unstructured.Unstructured), true)
			},
		})
		return err
	}
	pods := corev1.SchemeGroupVersion.WithResource("pods")
	buffers := map[string]*crds.CapacityBuffer{}
	err := errors.Join(
		watch(management, machineResource(lab.MachineDeployment), s.judgeGroup),
		watch(management, machineResource(lab.MachineSet), s.judgeGroup),
		watch(management, machineResource(lab.MachinePool), s.judgeGroup),
		watch(management, machineResource("Machine"), func(machine *unstructured.Unstructured, going bool) {
			if going && original[machine.GetName()] {
				s.violated("the machine %s, which Headroom did not add, was deleted", machine.GetName())
			}
			if going && machine.GetLabels()[sim.GroupLabel] == failingPool+"-0" && strings.Contains(fmt.Sprint(machine.Object["status"]), "NodeStartupTimeout") {
				s.countOnce("machines that a health check replaced", machine.GetName())
			}
		}),
		watch(workload, pods, s.judgePod),
		watch(workload, corev1.SchemeGroupVersion.WithResource("nodes"), func(node *unstructured.Unstructured, going bool) {
			if !going {
				return
			}
			for _, cached := range workload.ForResource(pods).Informer().GetStore().List() {
				pod := cached.(*unstructured.Unstructured)
				if on, _, _ := unstructured.NestedString(pod.Object, "spec", "nodeName"); on == node.GetName() &&
					(s.mustStay(pod) || pod.GetNamespace() == drainedPool && s.stillRuns(ctx, pod)) {
					s.violated("the node %s was deleted under the pod %s", on, pod.GetName())
				}
			}
		}),
		watch(workload, schema.GroupVersionResource{Group: crds.Group, Version: crds.Version, Resource: crds.Resource}, func(object *unstructured.Unstructured, _ bool) {
			buffer := &crds.CapacityBuffer{}
			switch err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, buffer); {
			case err != nil:
				s.violated("read a buffer: %w", err)
			case buffer.Namespace == sizedPool:
				s.judgeSize(buffer)
			case buffer.Namespace == bystanderPool:
				if was := buffers[buffer.Name]; was != nil && closed(s.upgraded) && !closed(s.cleaningUp) {
					s.judgeBystander(was, buffer)
				}
				buffers[buffer.Name] = buffer
			}
		}),
	)
	for _, factory := range []dynamicinformer.DynamicSharedInformerFactory{workload, management} {
		factory.Start(ctx.Done())
		factory.WaitForCacheSync(ctx.Done())
	}
	return err
}

func (s *storm) judgePod(pod *unstructured.Unstructured, going bool) {
	switch {
	case !going:
	case s.mustStay(pod):
		s.violated("the pod %s/%s was evicted", pod.GetNamespace(), pod.GetName())
	case closed(s.upgraded) && !closed(s.cleaningUp) && strings.HasPrefix(pod.GetAnnotations()[crds.Prefix+"for"], bystanderPool+"/"):
		s.violated("the bystander's placeholder %s was deleted", pod.GetName())
	}
}

func (s *storm) mustStay(pod *unstructured.Unstructured) bool {
	return slices.ContainsFunc(s.pools, func(p *pool) bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return p.name == pod.GetNamespace() && slices.Contains(p.pods, pod.GetName())
	})
}

// stillRuns asks the server, since the watch of pods may be behind that of nodes.
func (s *storm) stillRuns(ctx context.Context, cached *unstructured.Unstructured) (runs bool) {
	s.await(ctx, "read a pod", func(ctx context.Context) error {
		pod, err := s.Kube.CoreV1().Pods(cached.GetNamespace()).Get(ctx, cached.GetName(), metav1.GetOptions{})
		runs = err == nil && pod.DeletionTimestamp == nil
		return unless(apierrors.IsNotFound, err)
	})
	return runs
}

func (s *storm) judgeGroup(object *unstructured.Unstructured, _ bool) {
	for _, p := range s.pools {
		for _, group := range p.groups {
			if group.Spec.Name == object.GetName() && !closed(s.cleaningUp) {
				p.judge(group.Spec, object)
			}
		}
	}
}

func (p *pool) judge(spec lab.GroupSpec, object *unstructured.Unstructured) {
	p.mu.Lock()
	defer p.mu.Unlock()
	state, last := stateOf(object), p.seen[spec.Name]
	now := groupState{replicas: sim.ReplicasOf(object), generation: object.GetGeneration(), leaving: state.Leaving != nil && !state.Leaving.Paid}
	_ = json.Unmarshal([]byte(object.GetAnnotations()[crds.AnnotationObservedNode]), &now.observed) // Absent is zero.
	p.seen[spec.Name] = now
	was, is := last.replicas, now.replicas
	p.count("machines bought", max(is-was, 0))
	p.count("machines given back", max(was-is, 0))

	var size int
	for _, group := range p.seen {
		size += group.replicas
	}
	// Each watch lags by itself, so the most chunks may be seen beside the most pods.
	var most peak
	for _, round := range p.peaks {
		most.chunks, most.pods = max(most.chunks, round.chunks), max(most.pods, round.pods)
	}
	needed := nodesFor(most.chunks + most.pods)
	// Failed machines count until they have gone back. Beside them, a write may buy one machine, to try the group.
	isTrial := p.name == failingPool && int64(is-was) <= now.generation-last.generation
	added, _ := strconv.Atoi(object.GetAnnotations()[crds.AnnotationAdded]) // Absent is zero.
	switch {
	case is < spec.Min || is > spec.Max:
		p.violated("%s has %d replicas, outside %d to %d", spec.Name, is, spec.Min, spec.Max)
	case is < spec.Replicas:
		p.violated("%s has %d replicas, though %d were there before Headroom", spec.Name, is, spec.Replicas)
	case added != is-spec.Replicas:
		p.violated("%s has grown from %d to %d, and says that %d were added", spec.Name, spec.Replicas, is, added)
	case is > was && size > needed+p.writtenOff && !isTrial:
		p.violated("bought twice: %s went from %d to %d and its pool to %d, when %d hold the peak of %d chunks and %d pods, and %d are written off",
			spec.Name, was, is, size, needed, most.chunks, most.pods, p.writtenOff)
	// A back-off that names machines ends when they recover.
	case is > was && state.Backoff != nil && len(state.Backoff.Machines) == 0 && time.Now().Before(state.Backoff.Until):
		p.violated("%s went from %d to %d during a back-off that lasts until %s", spec.Name, was, is, state.Backoff.Until)
	case p.affordable > 0 && size > p.affordable:
		p.violated("%s has %d machines, and its cap pays for %d", p.name, size, p.affordable)
	case is < was && p.lasting:
		p.violated("%s went from %d to %d, though its machines must stay", spec.Name, was, is)
	case len(state.Draining) > 0 && (spec.Annotations[crds.AnnotationConsolidate] == "" || !closed(p.newRights)):
		p.violated("%s is being drained, without the opt-in or without the right", spec.Name)
	case p.name == bystanderPool && last.observed.Allocatable != nil && !reflect.DeepEqual(now.observed, last.observed):
		p.violated("the belief about %s changed from %v to %v", spec.Name, last.observed, now.observed)
	}
}

func (p *pool) watchHasCaughtUp(ctx context.Context) error {
	for _, group := range p.groups {
		live, err := group.Get(ctx)
		if err != nil {
			return err
		}
		p.mu.Lock()
		seen := p.seen[group.Spec.Name].generation
		p.mu.Unlock()
		if seen < live.GetGeneration() {
			return fmt.Errorf("the watch has shown generation %d of %d", seen, live.GetGeneration())
		}
	}
	return nil
}

// leavingGroups returns those in which a give-back has yet to lower the replicas.
func (s *storm) leavingGroups() (names []string) {
	for _, p := range s.pools {
		p.mu.Lock()
		for name, group := range p.seen {
			if group.leaving {
				names = append(names, name)
			}
		}
		p.mu.Unlock()
	}
	return names
}

// givesBack returns a check that each give-back that is under way now has been carried out or called off.
func (s *storm) givesBack() func(context.Context) error {
	waiting := s.leavingGroups()
	return func(context.Context) error {
		leaving := s.leavingGroups()
		if waiting = slices.DeleteFunc(waiting, func(name string) bool { return !slices.Contains(leaving, name) }); len(waiting) > 0 {
			return fmt.Errorf("%s is giving machines back", waiting[0])
		}
		return nil
	}
}
