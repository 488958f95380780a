package clusterapi

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-operator/headroom/crds"
)

// This file changes marks. A group's replicas and books are changed in write.go.

type mergePatch struct {
	Metadata patchMeta  `json:"metadata"`
	Spec     *patchSpec `json:"spec,omitempty"`
}

type patchMeta struct {
	ResourceVersion string `json:"resourceVersion,omitempty"`
	// A nil value removes its key.
	Annotations map[string]*string `json:"annotations,omitempty"`
}

type patchSpec struct {
	Taints []corev1.Taint `json:"taints"`
}

func valueIf(wanted bool, value string) *string {
	if wanted {
		return &value
	}
	return nil
}

// editNode changes our marks on the live node, under its resource version, since taints are replaced as a whole.
func (s *survey) editNode(ctx context.Context, name string, edit func(*marks)) error {
	nodes := s.Kube.CoreV1().Nodes()
	node, err := nodes.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("read the node %s: %w", name, err)
	}
	has := marksOf(node)
	want := has
	edit(&want)
	if want.protected = want.protected && !pinnedByOthers(node); complete(node, want) {
		return nil
	}
	patch := mergePatch{Metadata: patchMeta{ResourceVersion: node.ResourceVersion, Annotations: map[string]*string{
		crds.AnnotationWasUsable: valueIf(want.wasUsable, "true"),
	}}}
	if has.protected || want.protected {
		patch.Metadata.Annotations[crds.AnnotationProtected] = valueIf(want.protected, "true")
		patch.Metadata.Annotations[crds.AnnotationScaleDownDisabled] = valueIf(want.protected, "true")
	}
	if has.leaving != want.leaving {
		patch.Spec = &patchSpec{Taints: slices.DeleteFunc(node.Spec.Taints, isLeavingTaint)}
		if want.leaving {
			patch.Spec.Taints = append(patch.Spec.Taints, corev1.Taint{Key: crds.TaintLeaving, Effect: corev1.TaintEffectNoSchedule})
		}
	}
	if _, err := nodes.Patch(ctx, name, types.MergePatchType, []byte(encode(patch)), metav1.PatchOptions{FieldManager: crds.FieldManager}); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("mark the node %s: %w", name, err)
	}
	return nil
}

// editMachine is markMachine, unless the machine has changed since the plan in a way that matters.
func (s *survey) editMachine(ctx context.Context, m *machine, mark, hook bool) error {
	live, err := s.liveMachine(ctx, m)
	if live == nil {
		return err
	}
	if live.UID != m.UID || live.deleting() != m.deleting() || mark && live.foreignMark && !live.deleting() {
		return errStale
	}
	return s.markMachine(ctx, live, mark, hook)
}

// liveMachine returns nil if the machine is gone.
func (s *survey) liveMachine(ctx context.Context, m *machine) (*machine, error) {
	raw, err := s.client(kindMachine, m.Namespace).Get(ctx, m.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read the machine %s: %w", m.Name, err)
	}
	return s.keys.readMachine(raw), nil
}

// markMachine sets or lifts our delete mark and our drain hook, and leaves anybody else's mark.
func (s *survey) markMachine(ctx context.Context, live *machine, mark, hook bool) error {
	changes := map[string]*string{}
	set := func(key string, has, want bool) {
		if has != want {
			changes[key] = valueIf(want, crds.DeleteMachineValue)
		}
	}
	set(s.keys.deleteMachine, live.ourMark, mark && !live.foreignMark)
	set(crds.AnnotationDrainHook, live.hook, hook)
	if len(changes) == 0 {
		return nil
	}
	return s.merge(ctx, kindMachine, &live.ObjectMeta, mergePatch{Metadata: patchMeta{ResourceVersion: live.ResourceVersion, Annotations: changes}})
}

// merge patches an object of the management cluster, unless it is gone.
func (s *survey) merge(ctx context.Context, kind string, object *metav1.ObjectMeta, patch mergePatch) error {
	_, err := s.client(kind, object.Namespace).Patch(ctx, object.Name, types.MergePatchType, []byte(encode(patch)), metav1.PatchOptions{FieldManager: crds.FieldManager})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("annotate the %s %s: %w", kind, object.Name, err)
	}
	return nil
}
