package main

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/lab/sim"
)

type fields = map[string]any

func uid(kind string, i int) types.UID {
	return types.UID(fmt.Sprintf("%012d-%.8s-0000-0000-0000", i, kind))
}

func (w *world) capi(kind string) dynamic.ResourceInterface {
	return w.Dynamic.Resource(sim.Resource(sim.ClusterAPI.WithKind(kind))).Namespace(lab.MachineNamespace)
}

func (w *world) createCAPI(ctx context.Context, kind, name string, owner *unstructured.Unstructured, annotations map[string]string, spec fields) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{Object: fields{"spec": spec}}
	object.SetGroupVersionKind(sim.ClusterAPI.WithKind(kind))
	object.SetName(name)
	object.SetAnnotations(annotations)
	if spec["clusterName"] = lab.ClusterName; owner != nil {
		object.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())})
		object.SetLabels(map[string]string{"cluster.x-k8s.io/deployment-name": owner.GetName()})
	}
	return w.capi(kind).Create(ctx, object, metav1.CreateOptions{})
}

func (w *world) poolSizes() map[string]int {
	sizes := map[string]int{emptyPool: 0}
	for node := range w.nodes {
		sizes[w.poolOf(node)]++
	}
	return sizes
}

// addMachines makes the groups, and a Machine and a Node for each replica.
func (w *world) addMachines(ctx context.Context) error {
	const capacity = "capacity.cluster-autoscaler.kubernetes.io/"
	sets := map[string]*unstructured.Unstructured{}
	for pool, replicas := range w.poolSizes() {
		spec := func() fields {
			return fields{"replicas": int64(replicas), "selector": fields{"matchLabels": fields{"cluster.x-k8s.io/deployment-name": pool}}}
		}
		most := "1000"
		if pool == emptyPool {
			most = fmt.Sprint(2 * jobPods)
		}
		deployment, err := w.createCAPI(ctx, "MachineDeployment", pool, nil, map[string]string{
			"cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size": "0",
			"cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size": most,
			capacity + "cpu": "8", capacity + "memory": "32Gi", capacity + "labels": poolLabel + "=" + pool,
		}, spec())
		if err != nil {
			return err
		}
		if sets[pool], err = w.createCAPI(ctx, "MachineSet", pool, deployment, nil, spec()); err != nil {
			return err
		}
	}
	w.created = make([]int64, w.nodes)
	return each(ctx, w.nodes, func(ctx context.Context, i int) error {
		pool := w.poolOf(i)
		labels := map[string]string{poolLabel: pool, corev1.LabelTopologyZone: fmt.Sprint("zone-", i/busyPools%3)}
		node := sim.Machine{Capacity: lab.Resources("cpu=8,memory=32Gi"), Labels: labels}.Node(nodeName(i))
		if _, err := w.kube.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{}); err != nil {
			return err
		}
		machine, err := w.createCAPI(ctx, "Machine", node.Name, sets[pool], nil, fields{"providerID": node.Spec.ProviderID})
		if err != nil {
			return err
		}
		w.created[i] = machine.GetCreationTimestamp().Unix()
		machine.Object["status"] = fields{"phase": "Running", "nodeRef": fields{"name": node.Name}}
		_, err = w.capi("Machine").UpdateStatus(ctx, machine, metav1.UpdateOptions{})
		return err
	})
}

// resetGroups undoes a contender's purchases, and what it has learnt.
func (w *world) resetGroups(ctx context.Context) error {
	for pool, replicas := range w.poolSizes() {
		if err := w.patchGroup(ctx, pool, fields{
			"metadata": fields{"annotations": fields{
				crds.AnnotationAdded: nil, crds.AnnotationState: nil, crds.AnnotationObservedNode: nil, crds.AnnotationConsolidate: nil,
			}},
			"spec": fields{"replicas": replicas},
		}); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) patchGroup(ctx context.Context, pool string, change fields) error {
	patch, err := json.Marshal(change)
	if err != nil {
		return err
	}
	_, err = w.capi("MachineDeployment").Patch(ctx, pool, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

func (w *world) replicas(ctx context.Context, pool string) (int, error) {
	group, err := w.capi("MachineDeployment").Get(ctx, pool, metav1.GetOptions{})
	if err != nil {
		return 0, err
	}
	return sim.ReplicasOf(group), nil
}
