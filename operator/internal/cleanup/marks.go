package cleanup

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/operator/internal/render"
	"github.com/headroom-operator/headroom/operator/internal/steps"
	"github.com/headroom-operator/headroom/providers/clusterapi"
)

// removal is a merge patch that holds only for the version of the object that it was made from.
type removal struct {
	Metadata struct {
		ResourceVersion string             `json:"resourceVersion"`
		Annotations     map[string]*string `json:"annotations,omitempty"`
	} `json:"metadata"`
	Spec *taints `json:"spec,omitempty"`
}

type taints struct {
	Taints []corev1.Taint `json:"taints"`
}

// removalOf removes the annotations that have the given value, or any if that is "".
func removalOf(object metav1.Object, annotations map[string]string) *removal {
	r := &removal{}
	r.Metadata.ResourceVersion, r.Metadata.Annotations = object.GetResourceVersion(), map[string]*string{}
	for key, ours := range annotations {
		if value, ok := object.GetAnnotations()[key]; ok && (ours == "" || ours == value) {
			r.Metadata.Annotations[key] = nil
		}
	}
	return r
}

func (r *removal) bytes() []byte {
	encoded, _ := json.Marshal(r) // It holds only strings and taints.
	return encoded
}

func unannotate(management dynamic.Interface, l clusterapi.Leftover) steps.Step {
	what := fmt.Sprintf("Remove %s from %s/%s/%s", strings.Join(slices.Sorted(maps.Keys(l.Annotations)), ", "), l.Kind, l.Namespace, l.Name)
	if l.Added > 0 {
		what += ", which keeps the " + render.Count(l.Added, "machine") + " that Headroom added"
	}
	client := management.Resource(l.Resource).Namespace(l.Namespace)
	return steps.Step{What: what, Do: func(ctx context.Context) error {
		return unlessGone(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			live, err := client.Get(ctx, l.Name, metav1.GetOptions{})
			if err == nil {
				_, err = client.Patch(ctx, l.Name, types.MergePatchType, removalOf(live, l.Annotations).bytes(), metav1.PatchOptions{FieldManager: crds.FieldManager})
			}
			return err
		}))
	}}
}

// nodeMarks names what Headroom has put on a node, and returns the patch that takes it off.
func nodeMarks(node *corev1.Node) ([]string, *removal) {
	ours := map[string]string{crds.AnnotationWasUsable: "", crds.AnnotationProtected: ""}
	if node.Annotations[crds.AnnotationProtected] != "" {
		ours[crds.AnnotationScaleDownDisabled] = ""
	}
	patch := removalOf(node, ours)
	marks := slices.Sorted(maps.Keys(patch.Metadata.Annotations))
	others := slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(t corev1.Taint) bool { return t.Key == crds.TaintLeaving })
	if len(others) < len(node.Spec.Taints) {
		marks, patch.Spec = append(marks, "the taint "+crds.TaintLeaving), &taints{others}
	}
	return marks, patch
}

func unmarkNode(nodes typedcorev1.NodeInterface, name string, marks []string) steps.Step {
	return steps.Step{What: fmt.Sprintf("Remove %s from Node/%s", strings.Join(marks, ", "), name), Do: func(ctx context.Context) error {
		return unlessGone(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			live, err := nodes.Get(ctx, name, metav1.GetOptions{})
			if err == nil {
				_, patch := nodeMarks(live)
				_, err = nodes.Patch(ctx, name, types.MergePatchType, patch.bytes(), metav1.PatchOptions{FieldManager: crds.FieldManager})
			}
			return err
		}))
	}}
}
