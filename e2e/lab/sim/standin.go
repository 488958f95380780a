package sim

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// GroupLabel names the node group of a Machine. The stand-in finds the
// SimMachineTemplate by it, which has the same name.
const GroupLabel = "lab.headroom.sh/group"

type standIn struct {
	api        LookAlike
	management dynamic.Interface
	workload   kubernetes.Interface
}

// RunStandIn plays the controllers of a look-alike until the context ends. A
// MachineDeployment gets one MachineSet and never rolls out; a MachineSet gets
// Machines; a Machine gets a SimMachine. Nothing is drained.
func RunStandIn(ctx context.Context, api LookAlike, management dynamic.Interface, workload kubernetes.Interface, log *slog.Logger) {
	s := standIn{api, management, workload}
	var running sync.WaitGroup
	defer running.Wait()
	start := func(kind string, reconcile func(context.Context, *unstructured.Unstructured) error, children cache.SharedIndexInformer) {
		loop := newLoop(log, kind+"."+api.Group)
		loop.watch(newInformer(management, Resource(api.WithKind(kind))), loop.enqueue)
		loop.watch(children, func(child metav1.Object) {
			if owner := metav1.GetControllerOf(child); owner != nil && owner.APIVersion == api.String() {
				loop.queue.Add(cache.NewObjectName(child.GetNamespace(), owner.Name))
			}
		})
		running.Go(func() {
			loop.run(ctx, func(ctx context.Context, key cache.ObjectName) error {
				object, err := s.client(kind, key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
				if apierrors.IsNotFound(err) && kind == "Machine" {
					// The garbage collector takes half a minute to learn of a new kind.
					err = management.Resource(Resource(MachineKind)).Namespace(key.Namespace).Delete(ctx, key.Name, metav1.DeleteOptions{})
					return ignoreNotFound(err)
				}
				if err != nil || object.GetDeletionTimestamp() != nil {
					return ignoreNotFound(err)
				}
				return reconcile(ctx, object)
			})
		})
	}

	if !api.NoDeployments {
		start("MachineDeployment", s.reconcileDeployment, newInformer(management, api.WithResource("machinesets")))
	}
	start("MachineSet", s.reconcileSet, newInformer(management, api.WithResource("machines")))
	start("Machine", s.reconcileMachine, newInformer(management, Resource(MachineKind)))
}

func (s standIn) reconcileDeployment(ctx context.Context, deployment *unstructured.Unstructured) error {
	sets, name := s.client("MachineSet", deployment.GetNamespace()), deployment.GetName()+"-1"
	set, err := sets.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		set = newChild(deployment, s.api.WithKind("MachineSet"), name, deployment.GetLabels(), mapAt(deployment, "spec"))
		// Real controllers copy annotations too, so the set looks like a node group.
		set.SetAnnotations(deployment.GetAnnotations())
		set, err = sets.Create(ctx, set, metav1.CreateOptions{})
	}
	if err != nil {
		return err
	}
	if replicas := ReplicasOf(deployment); ReplicasOf(set) != replicas {
		if err := mergePatch(ctx, sets, name, fields{"spec": fields{"replicas": replicas}}); err != nil {
			return err
		}
	}
	status := mapAt(set, "status")
	return s.setStatus(ctx, deployment, fields{
		"observedGeneration": deployment.GetGeneration(),
		"replicas":           status["replicas"],
		"updatedReplicas":    status["replicas"],
		"readyReplicas":      status["readyReplicas"],
	})
}

func (s standIn) reconcileSet(ctx context.Context, set *unstructured.Unstructured) error {
	client := s.client("Machine", set.GetNamespace())
	labels, _, _ := unstructured.NestedStringMap(set.Object, "spec", "template", "metadata", "labels")
	machines, err := listLabelled(ctx, client, GroupLabel, labels[GroupLabel])
	if err != nil {
		return err
	}
	for range ReplicasOf(set) - len(machines) {
		machine := newChild(set, s.api.WithKind("Machine"), set.GetName()+"-"+rand.String(5), labels, mapAt(set, "spec", "template", "spec"))
		if _, err := client.Create(ctx, machine, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	if err := deleteSurplus(ctx, client, machines, ReplicasOf(set), s.api.Group); err != nil {
		return err
	}

	ready := 0
	for _, machine := range machines {
		if mapAt(&machine, "status", "nodeRef") != nil {
			ready++
		}
	}
	return s.setStatus(ctx, set, fields{"observedGeneration": set.GetGeneration(), "replicas": len(machines), "readyReplicas": ready})
}

func (s standIn) reconcileMachine(ctx context.Context, machine *unstructured.Unstructured) error {
	if mapAt(machine, "status", "nodeRef") != nil {
		return nil
	}
	instance, err := s.ensureInstance(ctx, machine)
	if err != nil {
		return err
	}
	if current := phase(stringAt(instance, "status", "phase")); current != phaseJoined && current != phaseRunning {
		return s.setStatus(ctx, machine, fields{"phase": "Provisioning"})
	}

	node := nodeName(cache.MetaObjectToName(instance))
	if err := s.annotateNode(ctx, node, machine); err != nil {
		return err
	}
	if err := mergePatch(ctx, s.client("Machine", machine.GetNamespace()), machine.GetName(), fields{"spec": fields{"providerID": providerID(node)}}); err != nil {
		return err
	}
	return s.setStatus(ctx, machine, fields{"phase": "Running", "nodeRef": fields{"apiVersion": "v1", "kind": "Node", "name": node}})
}

func (s standIn) ensureInstance(ctx context.Context, machine *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	instances := s.management.Resource(Resource(MachineKind)).Namespace(machine.GetNamespace())
	instance, err := instances.Get(ctx, machine.GetName(), metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		return instance, err
	}
	template, err := s.management.Resource(Resource(MachineTemplateKind)).Namespace(machine.GetNamespace()).
		Get(ctx, machine.GetLabels()[GroupLabel], metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	instance = newChild(machine, MachineKind, machine.GetName(), nil, mapAt(template, "spec", "template", "spec"))
	return instances.Create(ctx, instance, metav1.CreateOptions{})
}

func (s standIn) annotateNode(ctx context.Context, node string, machine *unstructured.Unstructured) error {
	annotations := fields{s.api.Group + "/machine": cache.MetaObjectToName(machine).String()}
	if !s.api.Fork {
		annotations = fields{
			s.api.Group + "/machine":           machine.GetName(),
			s.api.Group + "/cluster-name":      stringAt(machine, "spec", "clusterName"),
			s.api.Group + "/cluster-namespace": machine.GetNamespace(),
		}
	}
	patch, err := json.Marshal(fields{"metadata": fields{"annotations": annotations}})
	if err != nil {
		return err
	}
	_, err = s.workload.CoreV1().Nodes().Patch(ctx, node, types.MergePatchType, patch, metav1.PatchOptions{})
	return ignoreNotFound(err)
}

func (s standIn) setStatus(ctx context.Context, object *unstructured.Unstructured, status fields) error {
	return mergePatch(ctx, s.client(object.GetKind(), object.GetNamespace()), object.GetName(), fields{"status": status}, "status")
}

func (s standIn) client(kind, namespace string) dynamic.ResourceInterface {
	return s.management.Resource(Resource(s.api.WithKind(kind))).Namespace(namespace)
}
