package lab

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/e2e/lab/sim"
)

var nodeClassKind = schema.GroupVersionKind{Group: "karpenter.kwok.sh", Version: "v1alpha1", Kind: "KWOKNodeClass"}

// A NodePoolSpec describes a NodePool of on-demand machines.
type NodePoolSpec struct {
	Name string
	// Annotations and Labels are the NodePool's own.
	Annotations, Labels map[string]string

	// CPUs lists the sizes to choose from, each 1, 2, 4, 8, 16, 32, 48 or 64; the default is 4.
	// A machine has 4 GiB to a CPU, and 100m is not allocatable: one of 4 CPUs holds three pods of 1.
	CPUs []int
	// Limits caps the capacity of all its nodes together.
	Limits corev1.ResourceList

	NodeAnnotations, NodeLabels map[string]string
	Taints                      []corev1.Taint
	// Boot is the wait before a Node appears, in whole seconds. If it is
	// sim.Held, the Node then keeps a start-up taint until NodePool.Boot.
	Boot sim.Delay

	// ConsolidateAfter is how long a node's pods must stay the same before Karpenter
	// may remove or replace it, such as "0s". The default is "Never".
	ConsolidateAfter string
}

// A NodePool is a NodePool that exists in the lab.
type NodePool struct {
	Spec      NodePoolSpec
	karpenter *Karpenter
}

// AddNodePool creates a NodePool and its node class, and waits until Karpenter will order from it.
func (k *Karpenter) AddNodePool(ctx context.Context, spec NodePoolSpec) (*NodePool, error) {
	class := newObject(nodeClassKind, "", spec.Name, fields{"spec": fields{
		"nodeRegistrationDelay": fmt.Sprintf("%ds", spec.Boot.Duration.Duration/time.Second),
	}})
	if err := k.lab.Apply(ctx, class, spec.object()); err != nil {
		return nil, err
	}
	p := &NodePool{Spec: spec, karpenter: k}
	return p, Await(ctx, func(ctx context.Context) error {
		object, err := p.Get(ctx)
		if err == nil && !IsTrue(object, "Ready") {
			return fmt.Errorf("NodePool %s is not ready: %v", spec.Name, object.Object["status"])
		}
		return err
	})
}

func (s NodePoolSpec) object() *unstructured.Unstructured {
	var sizes []string
	for _, cpus := range s.CPUs {
		sizes = append(sizes, strconv.Itoa(cpus))
	}
	if sizes == nil {
		sizes = []string{"4"}
	}
	in := func(key string, values ...string) fields {
		return fields{"key": key, "operator": corev1.NodeSelectorOpIn, "values": values}
	}
	node := fields{
		"nodeClassRef": fields{"group": nodeClassKind.Group, "kind": nodeClassKind.Kind, "name": s.Name},
		"requirements": []fields{
			in(sim.InstanceCPULabel, sizes...),
			in("karpenter.kwok.sh/instance-family", "s"),
			in("karpenter.sh/capacity-type", "on-demand"),
			in(corev1.LabelArchStable, "amd64"),
			in(corev1.LabelOSStable, "linux"),
		},
	}
	if len(s.Taints) > 0 {
		node["taints"] = s.Taints
	}
	if s.Boot.Held {
		node["startupTaints"] = []corev1.Taint{sim.BootingTaint}
	}
	spec := fields{
		"template": fields{"metadata": metav1.ObjectMeta{Annotations: s.NodeAnnotations, Labels: s.NodeLabels}, "spec": node},
		// The default budget would let only one node of a small pool go at a time.
		"disruption": fields{"consolidateAfter": cmp.Or(s.ConsolidateAfter, "Never"), "budgets": []fields{{"nodes": "100%"}}},
	}
	if len(s.Limits) > 0 {
		spec["limits"] = s.Limits
	}
	pool := newObject(NodePools.GroupVersion().WithKind("NodePool"), "", s.Name, fields{"spec": spec})
	pool.SetAnnotations(s.Annotations)
	pool.SetLabels(s.Labels)
	return pool
}

// IsTrue reports whether an object has a condition with the status True.
func IsTrue(object *unstructured.Unstructured, condition string) bool {
	return slices.ContainsFunc(itemsAt(object, "status", "conditions"), func(c fields) bool { return c["type"] == condition && c["status"] == "True" })
}

// Get reads the NodePool from the server.
func (p *NodePool) Get(ctx context.Context) (*unstructured.Unstructured, error) {
	return p.karpenter.lab.Dynamic.Resource(NodePools).Get(ctx, p.Spec.Name, metav1.GetOptions{})
}

// Patch applies a JSON merge patch to the NodePool.
func (p *NodePool) Patch(ctx context.Context, patch map[string]any) error {
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	_, err = p.karpenter.lab.Dynamic.Resource(NodePools).Patch(ctx, p.Spec.Name, types.MergePatchType, body, metav1.PatchOptions{})
	return err
}

// Update applies p.Spec again. A change to what the nodes are like makes those that exist drift.
func (p *NodePool) Update(ctx context.Context) error {
	return p.karpenter.lab.Apply(ctx, p.Spec.object())
}

// Boot lets that many more nodes take pods, in a pool whose Boot is sim.Held. They need not have been ordered yet.
func (p *NodePool) Boot(nodes int) { p.karpenter.nodes.Release(p.Spec.Name, nodes) }

// Pause lets no further node take pods until resume is called, in a pool whose Boot is sim.Held.
func (p *NodePool) Pause() (resume func()) { return p.karpenter.nodes.Pause(p.Spec.Name) }

// Nodes returns the pool's nodes, including those that are held or draining.
func (p *NodePool) Nodes(ctx context.Context) ([]corev1.Node, error) {
	list, err := p.karpenter.lab.Kube.CoreV1().Nodes().List(ctx, p.members())
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// Claims returns the NodeClaims that the pool has now.
func (p *NodePool) Claims(ctx context.Context) ([]unstructured.Unstructured, error) {
	list, err := p.karpenter.lab.Dynamic.Resource(NodeClaims).List(ctx, p.members())
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// ClaimsEver counts every NodeClaim that the pool has had.
func (p *NodePool) ClaimsEver(ctx context.Context) (int, error) {
	// The watch may not have shown the newest yet.
	claims, err := p.Claims(ctx)
	for _, claim := range claims {
		p.karpenter.claims.observe(&claim)
	}
	return p.karpenter.claims.count(p.Spec.Name), err
}

// Delete deletes the NodePool, so that Karpenter orders no more from it.
func (p *NodePool) Delete(ctx context.Context) error {
	return p.karpenter.lab.Delete(ctx, p.Spec.object())
}

func (p *NodePool) members() metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: sim.NodePoolLabel + "=" + p.Spec.Name}
}
