package lab

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"

	"github.com/headroom-operator/headroom/e2e/lab/sim"
)

// A Group is a node group that exists in the lab.
type Group struct {
	// Spec has its defaults filled in.
	Spec GroupSpec

	lab   *Lab
	sizes *sizeRecord
}

// AddGroup creates a node group. It does not wait for the group's nodes.
func (l *Lab) AddGroup(ctx context.Context, spec GroupSpec) (*Group, error) {
	if l.cloud == nil {
		return nil, errNoCloud
	}
	g := &Group{Spec: spec.withDefaults(), lab: l}
	object, err := g.Spec.object()
	if err != nil {
		return nil, err
	}
	// The record starts first, or it could miss a purchase that follows at once.
	if g.sizes, err = l.recordSizes(ctx, sim.Resource(g.Spec.kind()), cache.MetaObjectToName(object)); err != nil {
		return nil, err
	}
	for _, object := range []*unstructured.Unstructured{g.Spec.infrastructure(), object} {
		if _, err := g.client(object.GroupVersionKind()).Create(ctx, object, metav1.CreateOptions{}); err != nil {
			g.sizes.stop()
			return nil, fmt.Errorf("create %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return g, nil
}

// Get reads the group's object from the server.
func (g *Group) Get(ctx context.Context) (*unstructured.Unstructured, error) {
	return g.client(g.Spec.kind()).Get(ctx, g.Spec.Name, metav1.GetOptions{})
}

// Patch applies a JSON merge patch to the group's object.
func (g *Group) Patch(ctx context.Context, patch map[string]any) error {
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	_, err = g.client(g.Spec.kind()).Patch(ctx, g.Spec.Name, types.MergePatchType, body, metav1.PatchOptions{})
	return err
}

// Scale sets the group's replicas, as an administrator or another autoscaler would.
func (g *Group) Scale(ctx context.Context, replicas int) error {
	return g.Patch(ctx, fields{"spec": fields{"replicas": replicas}})
}

// Sizes returns every value that the group's replicas has had, oldest first,
// including any write that had completed before the call.
func (g *Group) Sizes(ctx context.Context) ([]int, error) {
	object, err := g.Get(ctx)
	if err != nil {
		return nil, err
	}
	return g.sizes.through(ctx, object.GetGeneration())
}

// Boot lets that many more machines boot, in a group whose Boot is sim.Held.
// They need not have been bought yet.
func (g *Group) Boot(machines int) { g.release(sim.Boot, machines) }

// FinishStartup lets that many more nodes lose their start-up taints and gain
// their late labels and resources, in a group whose Startup is sim.Held.
func (g *Group) FinishStartup(nodes int) { g.release(sim.Startup, nodes) }

// Pause lets none of the group's machines boot or finish starting until resume is called.
func (g *Group) Pause() (resume func()) {
	return g.lab.cloud.Pause(cache.NewObjectName(g.Spec.Namespace, g.Spec.Name))
}

// SetMachine changes what the group's later machines really are, as an outage does. Nothing on the group shows it.
func (g *Group) SetMachine(ctx context.Context, machine sim.Machine) error {
	spec := g.Spec
	spec.Machine = machine
	body, err := json.Marshal([]fields{{"op": "replace", "path": "/spec/template", "value": spec.infrastructure().Object["spec"].(fields)["template"]}})
	if err != nil {
		return err
	}
	_, err = g.client(spec.infrastructureKind()).Patch(ctx, spec.Name, types.JSONPatchType, body, metav1.PatchOptions{})
	return err
}

func (g *Group) release(step sim.Step, machines int) {
	g.lab.cloud.Release(cache.NewObjectName(g.Spec.Namespace, g.Spec.Name), step, machines)
}

// Nodes returns the group's nodes.
func (g *Group) Nodes(ctx context.Context) ([]corev1.Node, error) {
	list, err := g.lab.Kube.CoreV1().Nodes().List(ctx, g.members())
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// AwaitNodes waits until the group has exactly that many nodes, and returns them.
func (g *Group) AwaitNodes(ctx context.Context, count int) (nodes []corev1.Node, err error) {
	err = Await(ctx, func(ctx context.Context) (err error) {
		if nodes, err = g.Nodes(ctx); err == nil && len(nodes) != count {
			return fmt.Errorf("group %s has %d nodes, want %d", g.Spec.Name, len(nodes), count)
		}
		return err
	})
	return nodes, err
}

// Machines returns the group's Machine objects.
func (g *Group) Machines(ctx context.Context) ([]unstructured.Unstructured, error) {
	options := g.members()
	if g.Spec.Kind == MachinePool {
		options.LabelSelector = "cluster.x-k8s.io/pool-name=" + g.Spec.Name
	}
	list, err := g.client(g.Spec.API.WithKind("Machine")).List(ctx, options)
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// Delete starts the removal of the group, its machines and their nodes.
func (g *Group) Delete(ctx context.Context) error {
	g.sizes.stop()
	kinds := []schema.GroupVersionKind{g.Spec.kind(), healthCheckKind}
	if g.Spec.Kind != MachinePool { // Cluster API deletes a pool's infrastructure itself.
		kinds = append(kinds, g.Spec.infrastructureKind())
	}
	for _, kind := range kinds {
		if err := g.client(kind).Delete(ctx, g.Spec.Name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("delete %s %s: %w", kind.Kind, g.Spec.Name, err)
		}
	}
	return nil
}

func (g *Group) members() metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: sim.GroupLabel + "=" + g.Spec.Name}
}

func (g *Group) client(kind schema.GroupVersionKind) dynamic.ResourceInterface {
	return g.lab.Management.Dynamic.Resource(sim.Resource(kind)).Namespace(g.Spec.Namespace)
}
