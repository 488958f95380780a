package clusterapi

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/headroom-operator/headroom/crds"
)

const (
	capacityPrefix  = "capacity.cluster-autoscaler.kubernetes.io/"
	openShiftPrefix = "machine.openshift.io/"
	defaultGPU      = "nvidia.com/gpu"
	// maxListItems bounds the labels and taints annotations.
	maxListItems = 256
)

// settings are what an administrator has written on a group.
type settings struct {
	optedIn  bool
	min, max int64
	priority int64
	price    float64
	// drainBelow is 0 unless the group overrides it.
	drainBelow float64

	// What a node of the group is said to have.
	capacity corev1.ResourceList
	labels   map[string]string
	taints   []corev1.Taint
	// digest changes with any of that, and with the hardware.
	digest string

	// err is the first thing wrong.
	err error
}

func (k keys) readSettings(o *scalable) settings {
	r := &reader{annotations: o.Annotations}
	_, hasMin := o.Annotations[k.min]
	_, hasMax := o.Annotations[k.max]
	if !hasMin && !hasMax {
		return settings{}
	}
	s := settings{min: r.whole(k.min, 0), max: r.whole(k.max, 0)}
	for _, key := range []string{k.min, k.max} {
		if _, set := o.Annotations[key]; set && r.text(key) == "" {
			r.fail(key, "give a whole number, or remove it")
		}
	}
	if s.min > s.max {
		r.fail(k.min, "it must not exceed "+k.max+", which must be set too")
	}
	if s.max == 0 && r.err == nil {
		return settings{}
	}
	s.optedIn = true
	s.priority = r.whole(crds.AnnotationPriority, math.MinInt32)
	s.price, s.drainBelow = r.decimal(crds.AnnotationHourlyPrice), r.decimal(k.drainBelow)
	s.capacity, s.labels, s.taints = r.capacity(), r.labels(o.nodeLabels), r.taints(o.nodeTaints)
	s.digest = digest(o.hardware, s.capacity, s.labels, s.taints)
	if s.err = r.err; !o.hasReplicas {
		s.err = cmp.Or(s.err, errors.New("spec.replicas is not set: set it"))
	}
	return s
}

func (r *reader) capacity() corev1.ResourceList {
	list := corev1.ResourceList{}
	set := func(name corev1.ResourceName, quantity resource.Quantity) {
		if !quantity.IsZero() {
			list[name] = quantity
		}
	}
	count := func(key string, unit int64) resource.Quantity {
		return *resource.NewQuantity(r.whole(key, 0)*unit, resource.DecimalSI)
	}
	set(corev1.ResourceCPU, count(openShiftPrefix+"vCPU", 1))
	set(corev1.ResourceMemory, count(openShiftPrefix+"memoryMb", 1<<20))
	set(defaultGPU, count(openShiftPrefix+"GPU", 1))
	for _, q := range []struct {
		key  string
		name corev1.ResourceName
	}{{"cpu", corev1.ResourceCPU}, {"memory", corev1.ResourceMemory}, {"ephemeral-disk", corev1.ResourceEphemeralStorage}} {
		if text := strings.Join(strings.Fields(r.text(capacityPrefix+q.key)), ""); text != "" {
			quantity, err := crds.Quantity(text).Parse()
			if err != nil {
				r.fail(capacityPrefix+q.key, "it "+err.Error())
			}
			set(q.name, quantity)
		}
	}
	set(corev1.ResourcePods, count(capacityPrefix+"maxPods", 1))

	// With dra-driver the devices are no resource, and claims on them are not modelled.
	gpus, kind := count(capacityPrefix+"gpu-count", 1), r.text(capacityPrefix+"gpu-type")
	if kind != "" && len(validation.IsQualifiedName(kind)) > 0 {
		r.fail(capacityPrefix+"gpu-type", "give a resource name such as "+defaultGPU)
	} else if r.text(capacityPrefix+"dra-driver") == "" {
		set(corev1.ResourceName(cmp.Or(kind, defaultGPU)), gpus)
	}
	return list
}

// nodeLabels keeps of a Machine's labels those that Cluster API passes on to its
// Node. Other flavours have a field for the Node's own.
func nodeLabels(ofMachine, ofNode map[string]string) map[string]string {
	labels := map[string]string{}
	for key, value := range ofMachine {
		domain, _, _ := strings.Cut(key, "/")
		within := func(parent string) bool { return domain == parent || strings.HasSuffix(domain, "."+parent) }
		if domain == "node-role.kubernetes.io" || within("node-restriction.kubernetes.io") || within("node.cluster.x-k8s.io") {
			labels[key] = value
		}
	}
	maps.Copy(labels, ofNode)
	return labels
}

func (r *reader) labels(ofTemplate map[string]string) map[string]string {
	labels := maps.Clone(ofTemplate)
	for _, item := range r.list(capacityPrefix + "labels") {
		key, value, found := strings.Cut(item, "=")
		if key, value = clean(key), clean(value); found && validLabel(key, value) {
			labels[key] = value
		} else {
			r.fail(capacityPrefix+"labels", fmt.Sprintf("%.60q is not key=value", item))
		}
	}
	return labels
}

func (r *reader) taints(ofTemplate []corev1.Taint) []corev1.Taint {
	effects := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule}
	taints := slices.Clone(ofTemplate)
	for _, item := range r.list(capacityPrefix + "taints") {
		label, effect, _ := strings.Cut(item, ":")
		key, value, _ := strings.Cut(label, "=")
		i := slices.IndexFunc(effects, func(e corev1.TaintEffect) bool { return strings.EqualFold(string(e), clean(effect)) })
		if i < 0 || !validLabel(clean(key), clean(value)) {
			r.fail(capacityPrefix+"taints", fmt.Sprintf("%.60q is not key=value:Effect, with NoSchedule, NoExecute or PreferNoSchedule", item))
			continue
		}
		taint := corev1.Taint{Key: clean(key), Value: clean(value), Effect: effects[i]}
		taints = append(slices.DeleteFunc(taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) }), taint)
	}
	return taints
}
