package soak

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/e2e/lab"
	"github.com/headroom-operator/headroom/e2e/lab/proxy"
)

const (
	// The bystander changes nothing, so neither the upgrade nor anything that others do may show on its objects.
	bystanderPool = "bystander"
	// The rogue has a group that cannot be read, and a namespace in which the managed PodTemplates cannot be written.
	roguePool = "rogue"
)

// settleBystander gives the bystander a pod, placeholders and two machines, before the faults begin.
func (c *crew) settleBystander(ctx context.Context) {
	p := c.pool(bystanderPool)
	c.lone.start(ctx)
	p.addPods(ctx, 1)
	p.wishFor(ctx, 0, wish{crds.StrategyPlaceholderPods, 2})
	p.awaitRight(ctx)
	p.wishFor(ctx, 1, wish{crds.StrategyActiveCapacity, 2*perNode - 1})
	p.awaitRight(ctx)
	c.await(ctx, "the bystander's group must have an observed node", func(ctx context.Context) error {
		object, err := p.groups[0].Get(ctx)
		if err == nil && object.GetAnnotations()[crds.AnnotationObservedNode] == "" {
			return errors.New("it has none")
		}
		return err
	})
	c.lone.kill()
}

func (s *storm) judgeBystander(was, is *crds.CapacityBuffer) {
	before, now := meta.FindStatusCondition(was.Status.Conditions, crds.ConditionAvailable), meta.FindStatusCondition(is.Status.Conditions, crds.ConditionAvailable)
	hadRoom := before != nil && before.Status != metav1.ConditionFalse
	if hadRoom && (now == nil || now.Status != metav1.ConditionTrue && now.Reason != crds.ReasonStaleView) {
		s.violated("the bystander's %s lost its room: %v", is.Name, now)
	}
}

func toRoguesTemplates(r proxy.Request) bool {
	return r.Method != http.MethodGet && strings.Contains(r.Path, "/namespaces/"+roguePool+"/podtemplates")
}

// The misdeeds are buffers that nothing can serve. Their pods select the bystander's nodes.
var misdeeds = []func(*crds.CapacityBuffer, *corev1.PodSpec){
	func(b *crds.CapacityBuffer, pod *corev1.PodSpec) {
		b.Spec.Replicas, pod.Containers[0].Resources.Requests = new(int32(1_000_000)), lab.Resources("cpu=5")
	},
	func(_ *crds.CapacityBuffer, pod *corev1.PodSpec) { pod.NodeSelector[featureLabel] = "nowhere" },
	func(_ *crds.CapacityBuffer, pod *corev1.PodSpec) {
		pod.Containers[0].Resources.Limits = lab.Resources(fmt.Sprint(lab.GPU, "=1"))
	},
	func(b *crds.CapacityBuffer, _ *corev1.PodSpec) {
		b.Annotations = map[string]string{crds.AnnotationSchedule: "now and then", crds.AnnotationMaxHourlyCost: "plenty"}
	},
}

// misbehave keeps a misdeed up until an operator has started with it.
func (p *pool) misbehave(ctx context.Context, pass int) {
	template := &corev1.PodTemplate{ObjectMeta: metav1.ObjectMeta{Name: "pod"}, Template: p.pool(bystanderPool).template()}
	p.editBuffer = func(buffer *crds.CapacityBuffer) { misdeeds[pass%len(misdeeds)](buffer, &template.Template.Spec) }
	p.editBuffer(&crds.CapacityBuffer{})
	p.await(ctx, "change a template", func(ctx context.Context) error {
		_, err := p.Kube.CoreV1().PodTemplates(p.name).Update(ctx, template, metav1.UpdateOptions{})
		return err
	})
	p.wishForOnly(ctx, 2*perNode)
	p.awaitFreshView(ctx)
	linger(ctx, p.random, mostRest)
	p.wishFor(ctx, 0, wish{})
	p.count("misdeeds of a tenant", 1)
}
