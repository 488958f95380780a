package soak

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/lab/sim"
)

// ebb removes all demand but that of the lasting pools, and waits until nothing of Headroom's is left.
func (s *storm) ebb(ctx context.Context) {
	s.eachPool(func(p *pool) {
		if !p.lasting {
			p.empty(ctx)
		}
	})
	s.await(ctx, "nothing may be stranded", func(ctx context.Context) error { return s.eachObject(ctx, s.isStranded) })
}

func (p *pool) groupsAreBack(ctx context.Context) error {
	for _, group := range p.groups {
		object, err := group.Get(ctx)
		if err != nil {
			return err
		}
		machines, err := group.Machines(ctx)
		if err != nil {
			return err
		}
		if want := group.Spec.Replicas; sim.ReplicasOf(object) != want || len(machines) != want {
			return fmt.Errorf("%s has %d replicas and %d machines, want %d; its state is %s",
				group.Spec.Name, sim.ReplicasOf(object), len(machines), want, object.GetAnnotations()[crds.AnnotationState])
		}
	}
	return nil
}

// eachObject calls check for every object of the kinds that Headroom marks or makes.
func (s *storm) eachObject(ctx context.Context, check func(*unstructured.Unstructured) error) error {
	core := corev1.SchemeGroupVersion.WithResource
	for cluster, resources := range map[*lab.Cluster][]schema.GroupVersionResource{
		s.Management: {machineResource(lab.MachineDeployment), machineResource(lab.MachineSet), machineResource(lab.MachinePool), machineResource("Machine")},
		s.Cluster:    {core("nodes"), core("pods"), core("podtemplates")},
	} {
		for _, resource := range resources {
			list, err := cluster.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
			if err != nil {
				return err
			}
			for _, object := range list.Items {
				// Cluster API copies a MachineDeployment's annotations to its sets, and lets the copies on old ones stand.
				if object.GetKind() == string(lab.MachineSet) && metav1.GetControllerOf(&object) != nil {
					continue
				}
				if err := check(&object); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// isStranded is isMarked for a running operator without demand, which keeps what it has learnt and serves the lasting pools.
func (s *storm) isStranded(object *unstructured.Unstructured) error {
	owners := []string{object.GetName(), object.GetNamespace(), object.GetAnnotations()[crds.Prefix+"for"]}
	for _, p := range s.pools {
		if p.lasting && slices.ContainsFunc(owners, func(name string) bool { return strings.HasPrefix(name, p.name) }) {
			return nil
		}
	}
	if object.GetKind() == "PodTemplate" { // The garbage collector removes these, in its own time.
		return nil
	}
	learnt := []string{crds.AnnotationObservedNode}
	if state := stateOf(object); state.Backoff != nil && state.Leaving == nil {
		learnt = append(learnt, crds.AnnotationState)
	}
	return isMarked(object, learnt...)
}

// isMarked returns an error if an object has anything of Headroom's besides the given annotations and an administrator's settings.
func isMarked(object *unstructured.Unstructured, allowed ...string) error {
	allowed = append(allowed, crds.AnnotationConsolidate, crds.AnnotationHourlyPrice, crds.AnnotationGiveBack, crds.AnnotationPriority)
	for key, value := range labels.Merge(object.GetLabels(), object.GetAnnotations()) {
		if strings.HasPrefix(key, crds.Prefix) && !slices.Contains(allowed, key) || value == crds.DeleteMachineValue || key == crds.AnnotationScaleDownDisabled {
			return fmt.Errorf("%s %s has %s=%s", object.GetKind(), object.GetName(), key, value)
		}
	}
	taints, _, _ := unstructured.NestedSlice(object.Object, "spec", "taints")
	if strings.Contains(fmt.Sprint(taints), "key:"+crds.Prefix) {
		return fmt.Errorf("%s has the taints %v", object.GetName(), taints)
	}
	return nil
}

// checkRest waits for a silence of some length, while the bystander's buffers are served. A timer that repeats would never leave one.
func (s *storm) checkRest(ctx context.Context) {
	s.await(ctx, "at rest, the operator must make no request", func(context.Context) error {
		since := time.Now()
		time.Sleep(s.size.silence)
		toWorkload, workloadErr := s.OperatorRequests(since)
		toManagement, managementErr := s.Management.OperatorRequests(since)
		return errors.Join(workloadErr, managementErr, onlyWatches(slices.Concat(toWorkload, toManagement)))
	})
}

func onlyWatches(requests []lab.Request) error {
	for _, r := range requests {
		if r.Verb != "watch" {
			return fmt.Errorf("it called %s %s", r.Verb, r.URI)
		}
	}
	return nil
}

// checkCleanup runs `headroom cleanup` on what the lasting pools still have.
func (s *storm) checkCleanup(ctx context.Context) {
	close(s.cleaningUp)
	binary, err := lab.Binary()
	s.must(err)
	// It refuses until the last leader's lease has run out.
	s.await(ctx, "run cleanup", func(ctx context.Context) error {
		output, err := exec.CommandContext(ctx, binary, "cleanup", "--yes", "--kubeconfig", s.Kubeconfig, "--cloud-config", s.Management.Kubeconfig).CombinedOutput()
		if err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		return nil
	})
	s.await(ctx, "cleanup must leave nothing of Headroom's", func(ctx context.Context) error {
		return s.eachObject(ctx, func(object *unstructured.Unstructured) error { return isMarked(object) })
	})
}
