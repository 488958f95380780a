package soak

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/headroom-operator/headroom/crds"
)

const (
	sizedPool = "sized"
	// clockKey is the annotation from which a buffer's history takes its time.
	clockKey               = "lab.headroom.sh/now"
	sizeFloor, sizeCeiling = 1, 5
	podsAtOnce             = 6
)

var dawn = time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -5)

func withTarget(buffer *crds.CapacityBuffer) {
	buffer.Annotations = map[string]string{crds.AnnotationTarget: "95%", crds.AnnotationForPods: "app=" + sizedPool, clockKey: dawn.Format(time.RFC3339)}
	buffer.Spec.Replicas, buffer.Spec.Limits = new(int32(sizeFloor)), map[corev1.ResourceName]crds.Quantity{corev1.ResourceCPU: crds.Quantity(fmt.Sprint(sizeCeiling))}
}

// selfSize sends pods until a new buffer has grown. It must then keep that size through a restart, and have the room.
func (p *pool) selfSize(ctx context.Context, _ int) {
	p.wishForOnly(ctx, sizeCeiling) // The most that may be bought for it. The spec has the floor.
	var size int32
	readSize := func(ctx context.Context) error {
		buffer, err := p.Buffers(p.name).Get(ctx, bufferName(0), metav1.GetOptions{})
		if err != nil {
			return err
		}
		size = ptr.Deref(buffer.Status.Replicas, 0)
		return availableIs(buffer, metav1.ConditionTrue, "")
	}
	// A limit that changes nothing gives the generation by which the status shows that the time has been read.
	var minutes, edits int
	tell := func(ctx context.Context) {
		edits++
		patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}, "spec": {"limits": {"memory": "%dTi"}}}`,
			clockKey, dawn.Add(time.Duration(minutes)*time.Minute).Format(time.RFC3339), edits)
		p.await(ctx, "set a buffer's clock", func(ctx context.Context) error {
			_, err := p.Buffers(p.name).Patch(ctx, bufferName(0), types.MergePatchType, patch, metav1.PatchOptions{})
			return err
		})
		p.await(ctx, "a buffer that sizes itself must have its room", readSize)
	}

	// A kill loses the pods that came since the history was last written, so it may take several tries.
	p.await(ctx, "a buffer with a target must grow when its pods come", func(context.Context) error {
		p.removePods(ctx, len(p.pods))
		tell(ctx)
		p.addPods(ctx, podsAtOnce)
		minutes++
		tell(ctx)
		return hasGrown(size)
	})
	p.awaitFreshView(ctx)
	tell(ctx)
	if err := hasGrown(size); err != nil {
		p.violated("the buffer of %s must keep its size through a restart: %w", p.name, err)
	}
	p.count("buffers that grew by themselves", 1)
	p.empty(ctx)
}

func hasGrown(size int32) error {
	if size <= sizeFloor {
		return fmt.Errorf("it has %d chunks, and its floor is %d", size, sizeFloor)
	}
	return nil
}

func (s *storm) judgeSize(buffer *crds.CapacityBuffer) {
	if size := buffer.Status.Replicas; size != nil && (*size < sizeFloor || *size > sizeCeiling) {
		s.violated("%s sized itself to %d, outside %d to %d", buffer.Name, *size, sizeFloor, sizeCeiling)
	}
}
