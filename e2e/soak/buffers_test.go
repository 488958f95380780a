package soak

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
)

func bufferName(i int) string { return fmt.Sprint("buffer-", i) }

func (p *pool) anyStrategy() string {
	if len(p.groups) > 0 {
		return crds.StrategyActiveCapacity
	}
	if p.nodePool != nil {
		return crds.StrategyPlaceholderPods
	}
	return []string{crds.StrategyPlaceholderPods, crds.StrategyClusterAutoscaler}[p.random.IntN(2)]
}

// wishFor creates, changes or deletes a buffer.
func (p *pool) wishFor(ctx context.Context, i int, w wish) {
	if p.wishes[i] == w {
		return
	}
	p.wishes[i] = w
	p.raisePeak()
	client := p.Buffers(p.name)
	spec := crds.CapacityBufferSpec{ProvisioningStrategy: &w.strategy, PodTemplateRef: &crds.LocalObjectRef{Name: "pod"}, Replicas: new(int32(w.chunks))}
	p.await(ctx, "change a buffer", func(ctx context.Context) error {
		if w.strategy == "" {
			return unless(apierrors.IsNotFound, client.Delete(ctx, bufferName(i), metav1.DeleteOptions{}))
		}
		buffer, err := client.Get(ctx, bufferName(i), metav1.GetOptions{})
		isNew := apierrors.IsNotFound(err)
		if isNew {
			buffer = &crds.CapacityBuffer{ObjectMeta: metav1.ObjectMeta{Name: bufferName(i)}}
		} else if err != nil {
			return err
		}
		if buffer.Spec = spec; p.editBuffer != nil {
			p.editBuffer(buffer)
		}
		if isNew {
			_, err = client.Create(ctx, buffer, metav1.CreateOptions{})
		} else {
			_, err = client.Update(ctx, buffer, metav1.UpdateOptions{})
		}
		return err
	})
	p.count("buffer changes", 1)
}

// buffersAreRight checks the statuses against the wishes, and against the nodes and pods that there really are.
func (p *pool) buffersAreRight(ctx context.Context) error {
	var ready int
	for i, w := range p.wishes {
		if w.strategy == "" {
			continue
		}
		buffer, err := p.Buffers(p.name).Get(ctx, bufferName(i), metav1.GetOptions{})
		if err != nil {
			return err
		}
		if err := p.bufferIsRight(ctx, buffer, w); err != nil {
			return err
		}
		ready += int(*buffer.Status.ReadyReplicas)
	}
	if want := min(p.chunks(), p.capacity()-len(p.pods)); ready != want {
		return fmt.Errorf("%d chunks are ready, want %d of %v beside %d pods", ready, want, p.wishes, len(p.pods))
	}
	nodes, err := p.nodes(ctx)
	if err != nil {
		return err
	}
	if err := fitOn(nodes, ready, len(p.pods)); err != nil {
		return err
	}
	// Pods are bought for only beside a buffer.
	if p.chunks() > 0 && len(p.pods) > 0 {
		return p.podsRun(ctx)
	}
	return nil
}

func fitOn(nodes []corev1.Node, chunks, pods int) error {
	if nodes = slices.DeleteFunc(nodes, isHurt); chunks > max(len(nodes)*perNode-pods, 0) {
		return fmt.Errorf("%d chunks are said to be ready on %d sound nodes with %d pods", chunks, len(nodes), pods)
	}
	return nil
}

// says returns a check that the pool's first buffer has an Available condition about its present spec. No reason is any reason.
func (p *pool) says(status metav1.ConditionStatus, reason string) func(context.Context) error {
	return func(ctx context.Context) error {
		buffer, err := p.Buffers(p.name).Get(ctx, bufferName(0), metav1.GetOptions{})
		if err != nil {
			return err
		}
		return availableIs(buffer, status, reason)
	}
}

func availableIs(buffer *crds.CapacityBuffer, status metav1.ConditionStatus, reason string) error {
	c := meta.FindStatusCondition(buffer.Status.Conditions, crds.ConditionAvailable)
	if c == nil || c.ObservedGeneration != buffer.Generation || c.Status != status || reason != "" && c.Reason != reason {
		return fmt.Errorf("at generation %d it says %v, want %s %s", buffer.Generation, c, status, reason)
	}
	return nil
}

func (p *pool) bufferIsRight(ctx context.Context, buffer *crds.CapacityBuffer, w wish) error {
	status := buffer.Status
	available := meta.FindStatusCondition(status.Conditions, crds.ConditionAvailable)
	if available == nil || available.Status == metav1.ConditionUnknown || available.ObservedGeneration != buffer.Generation || int(ptr.Deref(status.Replicas, 0)) != w.chunks ||
		status.ReadyReplicas == nil || (available.Status == metav1.ConditionTrue) != (int(*status.ReadyReplicas) == w.chunks) {
		return fmt.Errorf("%s asks for %v at generation %d, and says %v", buffer.Name, w, buffer.Generation, available)
	}
	var want int
	if w.strategy == crds.StrategyPlaceholderPods {
		want = w.chunks
	}
	pods, err := p.pausePods(ctx, crds.LabelBuffer, buffer)
	if err == nil && len(pods) != want {
		return fmt.Errorf("%s has %d placeholders, want %d", buffer.Name, len(pods), want)
	}
	return err
}

// pausePods returns a buffer's placeholders or its blockers, depending on the label.
func (s *storm) pausePods(ctx context.Context, label string, buffer *crds.CapacityBuffer) ([]corev1.Pod, error) {
	list, err := s.Kube.CoreV1().Pods(lab.OperatorNamespace).List(ctx, metav1.ListOptions{LabelSelector: label + "=" + string(buffer.UID)})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}
