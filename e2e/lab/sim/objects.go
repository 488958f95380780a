package sim

import (
	"context"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
)

// fields is a JSON object.
type fields = map[string]any

func decode[T any](object *unstructured.Unstructured) (*T, error) {
	typed := new(T)
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed)
}

func mergePatch(ctx context.Context, client dynamic.ResourceInterface, name string, patch fields, subresource ...string) error {
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	_, err = client.Patch(ctx, name, types.MergePatchType, body, metav1.PatchOptions{}, subresource...)
	return ignoreNotFound(err)
}

// listLabelled reads from the server, not a cache, so that a controller which
// counts its children never creates one twice. The result is oldest first.
func listLabelled(ctx context.Context, client dynamic.ResourceInterface, label, value string) ([]unstructured.Unstructured, error) {
	list, err := client.List(ctx, metav1.ListOptions{LabelSelector: label + "=" + value})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(list.Items, func(a, b unstructured.Unstructured) int {
		return a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time)
	})
	return list.Items, nil
}

// newChild returns an object that is garbage collected with its owner.
func newChild(owner *unstructured.Unstructured, kind schema.GroupVersionKind, name string, labels map[string]string, spec any) *unstructured.Unstructured {
	child := &unstructured.Unstructured{Object: fields{"spec": spec}}
	child.SetGroupVersionKind(kind)
	child.SetNamespace(owner.GetNamespace())
	child.SetName(name)
	child.SetLabels(labels)
	child.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())})
	return child
}

// ReplicasOf returns a node group's spec.replicas.
func ReplicasOf(object *unstructured.Unstructured) int {
	replicas, _, _ := unstructured.NestedInt64(object.Object, "spec", "replicas")
	return int(replicas)
}

func stringAt(object *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(object.Object, path...)
	return value
}

func mapAt(object *unstructured.Unstructured, path ...string) fields {
	value, _, _ := unstructured.NestedMap(object.Object, path...)
	return value
}
