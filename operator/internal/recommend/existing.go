package recommend

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/operator/internal/render"
	"github.com/headroom-operator/headroom/pipeline"
)

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

// sameWord ignores what the operator ignores in names and keywords.
func sameWord(a, b string) bool {
	return strings.EqualFold(separators.Replace(a), separators.Replace(b))
}

func setting(buffer *crds.CapacityBuffer, name string) string {
	for key, value := range buffer.Annotations {
		if sameWord(key, name) {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// podsOf returns a test for the buffer's pods, or nil if it names none. counted is the selector that the operator
// has found for them, if any, which holds however many owners stand between a workload and its pods.
func podsOf(buffer *crds.CapacityBuffer, counted string) func(*start) bool {
	if text := cmp.Or(setting(buffer, crds.AnnotationForPods), setting(buffer, crds.AnnotationCountsPods)); text != "" {
		selector, err := labels.Parse(text)
		if err != nil {
			return nil
		}
		return func(s *start) bool { return selector.Matches(labels.Set(s.Labels)) }
	}
	ref := buffer.Spec.ScalableRef
	if ref == nil {
		return nil
	}
	if selector, err := labels.Parse(counted); err == nil && counted != "" {
		return func(s *start) bool { return selector.Matches(labels.Set(s.Labels)) }
	}
	is := func(o owner) bool {
		kind, _, _ := strings.Cut(o.kind, ".")
		return o.name == ref.Name && strings.EqualFold(kind, ref.Kind)
	}
	return func(s *start) bool { return is(s.direct) || is(s.top) }
}

// stored is what a buffer's managed PodTemplate holds. Any part may be missing.
type stored struct {
	pod     *corev1.Pod
	history pipeline.Evidence
	damage  error
}

func (a *adviser) storedOf(buffer *crds.CapacityBuffer, templates []*corev1.PodTemplate) (s stored) {
	for _, template := range templates {
		if !metav1.IsControlledBy(template, buffer) {
			continue
		}
		s.pod = &corev1.Pod{ObjectMeta: template.Template.ObjectMeta, Spec: template.Template.Spec}
		if text, found := template.Annotations[crds.AnnotationHistory]; found {
			s.history, s.damage = pipeline.EvidenceOfHistory(text, a.Now)
			break
		}
	}
	return s
}

// again suggests a buffer that exists, with a target.
func (a *adviser) again(buffer *crds.CapacityBuffer, starts []*start, stored stored) Suggestion {
	s := Suggestion{Namespace: buffer.Namespace, Name: buffer.Name, For: "the buffer that exists", Source: FromPods}
	evidence, pod := a.evidenceOf(starts), &corev1.Pod{}
	if len(starts) > 0 {
		pod = starts[0].Pod
	}
	switch {
	case stored.damage != nil:
		s.Notes = append(s.Notes, fmt.Sprintf("Its stored history is not used, because %v.", stored.damage))
	case stored.history.Starts > 0:
		s.Source, evidence = FromHistory, stored.history
	case stored.history.Selector != "":
		s.Notes = append(s.Notes, "Its stored history has no pod. If `headroom report` calls it unused, lower its floor or delete it.")
	}
	target := a.Options.Target
	if own, err := pipeline.ParseTarget(setting(buffer, crds.AnnotationTarget)); err == nil && a.KeepTargets {
		target = own
	} else if err == nil && own != target {
		s.Notes = append(s.Notes, fmt.Sprintf("This changes its target, which is %s.", render.Percent(own)))
	}
	size, ceiling := a.estimate(&s, evidence, cmp.Or(stored.pod, pod), target)

	s.Buffer = a.newBuffer(buffer.Namespace, buffer.Name, target)
	s.Buffer.Labels, s.Buffer.Spec = buffer.Labels, *buffer.Spec.DeepCopy()
	kept := maps.Clone(buffer.Annotations)
	maps.DeleteFunc(kept, func(key, _ string) bool {
		return key == corev1.LastAppliedConfigAnnotation || sameWord(key, crds.AnnotationTarget)
	})
	maps.Copy(s.Buffer.Annotations, kept)

	spec := &s.Buffer.Spec
	floor, otherCount := int64(ptr.Deref(spec.Replicas, 0)), spec.Percentage != nil || setting(buffer, crds.AnnotationSchedule) != ""
	if spec.Replicas == nil && !otherCount {
		spec.Replicas = new(floorFor(size))
	}
	// A ceiling could cut what a percentage or a schedule asks for.
	if len(spec.Limits) == 0 && !otherCount {
		spec.Limits = limitOf(max(ceiling, floor))
	} else if len(spec.Limits) == 0 {
		s.Notes = append(s.Notes, "It has no ceiling. Set spec.limits to give it one.")
	}
	if floor > size && s.Starts > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("Its spec.replicas of %d stays as the floor, and %d would have done. Lower it to save the difference.", floor, size))
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Limits)) {
		if allowed, binds := chunksWithin(spec.Limits[name], name, s.Chunk); binds && allowed < size {
			s.Notes = append(s.Notes, fmt.Sprintf("Its limit on %s stays as the ceiling. That allows %s, and the target needs %d. Raise it to reach the target.",
				name, render.Count(allowed, "chunk"), size))
		}
	}
	return s
}

func chunksWithin(limit crds.Quantity, name corev1.ResourceName, chunk corev1.ResourceList) (chunks int64, binds bool) {
	amount, err := limit.Parse()
	each := chunk[name]
	if name == corev1.ResourcePods {
		each.Set(1)
	}
	if err != nil || each.Sign() <= 0 {
		return 0, false
	}
	const rounding = 1e-9
	return int64(min(amount.AsApproximateFloat64()/each.AsApproximateFloat64()+rounding, math.MaxInt32)), true
}

// takesNoTarget says why a buffer is left as it is, or returns "".
func (a *adviser) takesNoTarget(buffer *crds.CapacityBuffer) string {
	switch {
	case a.Strategies.Provider(buffer.Strategy()) == "":
		return "Headroom does not serve its provisioningStrategy"
	case podsOf(buffer, "") == nil:
		return "it has no valid selector for its pods: set " + crds.AnnotationForPods + " to one, such as app=runner"
	case sameWord(setting(buffer, crds.AnnotationUnit), "nodes"):
		return "it counts nodes and not pods"
	case sameWord(setting(buffer, crds.AnnotationRefill), "never"):
		return "it is never refilled"
	case metav1.GetControllerOfNoCopy(buffer) != nil:
		return "another controller owns it"
	}
	return ""
}
