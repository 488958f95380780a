package annotations

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/headroom-operator/headroom/crds"
)

const (
	// CapacityPrefix starts Cluster Autoscaler's annotations that describe a group's nodes.
	CapacityPrefix  = "capacity.cluster-autoscaler.kubernetes.io/"
	openShiftPrefix = "machine.openshift.io/"
	// DefaultGPU is the resource that a count of GPUs means if no type is given.
	DefaultGPU = "nvidia.com/gpu"
	// maxListItems bounds the labels and taints annotations.
	maxListItems = 256
)

// Keys are the annotation and label names that start with the API group, so they differ between flavours.
type Keys struct {
	Min, Max, DrainBelow, ProvisionTimeout, DeleteMachine, Machine, ClusterName, ClusterNamespace, OpenShiftCluster string
}

// KeysOf returns the keys under an API group.
func KeysOf(group string) Keys {
	return Keys{
		Min:              group + "/cluster-api-autoscaler-node-group-min-size",
		Max:              group + "/cluster-api-autoscaler-node-group-max-size",
		DrainBelow:       group + "/autoscaling-options-scaledownutilizationthreshold",
		ProvisionTimeout: group + "/autoscaling-options-maxnodeprovisiontime",
		DeleteMachine:    group + "/delete-machine",
		Machine:          group + "/machine",
		ClusterName:      group + "/cluster-name",
		ClusterNamespace: group + "/cluster-namespace",
		OpenShiftCluster: group + "/cluster-api-cluster",
	}
}

// MachineTemplate is what a group's spec says about its machines. The annotations add to it.
type MachineTemplate struct {
	// Hardware is a digest of the fields that choose the kind of machine.
	Hardware string
	// Bootstrap names the bootstrap template, which sets a kubelet's labels, taints and reserved resources.
	Bootstrap string
	Labels    map[string]string
	// Taints has all taints, and InitialTaints those that are put on a node only once, for an agent to remove.
	Taints, InitialTaints []corev1.Taint
}

// Settings are what an administrator has written on a group.
type Settings struct {
	OptedIn  bool
	Min, Max int64
	Priority int64
	// Priced tells a Price of 0 from none, and PriceUnread from one that cannot be read.
	Price               float64
	Priced, PriceUnread bool
	// Consolidate lets Headroom evict pods from the group's nodes.
	Consolidate bool
	// DrainBelow is 0 unless the group overrides --scale-down-utilization-threshold.
	DrainBelow float64
	// ProvisionTimeout is 0 unless the group overrides --provision-timeout.
	ProvisionTimeout time.Duration
	// GiveBack is nil unless the group overrides Headroom's judgement of whether that is safe.
	GiveBack *bool

	// Capacity, Labels and Taints are what the group declares that its nodes have.
	Capacity corev1.ResourceList
	Labels   map[string]string
	Taints   []corev1.Taint
	// Digest changes with those three and with the hardware. It is stored, so its inputs must not change.
	Digest string
	// VolumeLimits is how many volumes each CSI driver is declared to attach to a node.
	VolumeLimits map[string]int64
	// InitialTaints and Bootstrap are the machine template's.
	InitialTaints []corev1.Taint
	Bootstrap     string
	// Devices is what the group declares for dynamic resource allocation.
	Devices DeclaredDevices

	// Err names the first annotation that cannot be read.
	Err error
	// Ignored names an annotation that has no effect, though it looks as if it should. The group is used all the same.
	Ignored string
}

// ReadSettings returns the zero Settings for a group that has not opted in.
func (k Keys) ReadSettings(annotations map[string]string, template MachineTemplate) Settings {
	r := &reader{annotations: annotations}
	s := Settings{OptedIn: true, Min: r.whole(k.Min, 0), Max: r.whole(k.Max, 0)}
	for _, key := range []string{k.Min, k.Max} {
		if _, set := annotations[key]; set && r.text(key) == "" {
			r.fail(key, "give a whole number, or remove it")
		}
	}
	if s.Min > s.Max {
		r.fail(k.Min, "it must not exceed "+k.Max+", which must be set too")
	}
	if s.Max == 0 && r.err == nil {
		return Settings{}
	}
	s.Priority = r.whole(crds.AnnotationPriority, math.MinInt32)
	s.Price, s.DrainBelow = r.decimal(crds.AnnotationHourlyPrice), r.decimal(k.DrainBelow)
	_, s.Priced = crds.ParsePrice(r.text(crds.AnnotationHourlyPrice))
	s.PriceUnread = !s.Priced && r.text(crds.AnnotationHourlyPrice) != ""
	s.Capacity, s.Labels, s.Taints = r.capacity(), r.labels(template.Labels), r.taints(template.Taints)
	s.Devices = r.devices()
	s.GiveBack, s.Bootstrap = r.boolean(crds.AnnotationGiveBack), template.Bootstrap
	s.Digest, s.Err = Digest(template.Hardware, s.Capacity, s.Labels, s.Taints), r.err
	// A taint that is removed again says nothing about the group's nodes, unless the annotation declares it too.
	annotated := r.taints(nil)
	s.InitialTaints = slices.DeleteFunc(slices.Clone(template.InitialTaints), func(t corev1.Taint) bool { return HasTaint(annotated, t) })
	s.Taints = slices.DeleteFunc(s.Taints, func(t corev1.Taint) bool { return HasTaint(s.InitialTaints, t) })

	// Cluster Autoscaler falls back to its default for a time that it cannot read, so this does too.
	lenient := &reader{annotations: annotations}
	// Earlier releases ignored these two, so a mistake in them must not stop purchases.
	s.VolumeLimits, s.Consolidate = lenient.volumeLimits(), ptr.Deref(lenient.boolean(crds.AnnotationConsolidate), false)
	if s.ProvisionTimeout, s.Ignored = lenient.duration(k.ProvisionTimeout), k.misspelt(annotations); lenient.err != nil {
		s.Ignored = lenient.err.Error()
	}
	return s
}

// HasTaint reports whether the list has a taint with that key and effect.
func HasTaint(taints []corev1.Taint, taint corev1.Taint) bool {
	return slices.ContainsFunc(taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) })
}

// HasCompute reports whether a list has the CPU and memory that describing a node takes.
func HasCompute(list corev1.ResourceList) bool {
	return !list.Cpu().IsZero() && !list.Memory().IsZero()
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
	set(DefaultGPU, count(openShiftPrefix+"GPU", 1))
	for _, q := range []struct {
		key  string
		name corev1.ResourceName
	}{{"cpu", corev1.ResourceCPU}, {"memory", corev1.ResourceMemory}, {"ephemeral-disk", corev1.ResourceEphemeralStorage}} {
		if text := strings.Join(strings.Fields(r.text(CapacityPrefix+q.key)), ""); text != "" {
			quantity, err := crds.Quantity(text).Parse()
			if err != nil {
				r.fail(CapacityPrefix+q.key, "it "+err.Error())
			}
			set(q.name, quantity)
		}
	}
	set(corev1.ResourcePods, count(CapacityPrefix+"maxPods", 1))

	// With dra-driver the GPUs are no resource, and pods claim them as devices.
	gpus, kind := count(CapacityPrefix+"gpu-count", 1), r.text(CapacityPrefix+"gpu-type")
	if kind != "" && len(validation.IsQualifiedName(kind)) > 0 {
		r.fail(CapacityPrefix+"gpu-type", "give a resource name such as "+DefaultGPU)
	} else if r.text(CapacityPrefix+"dra-driver") == "" {
		set(corev1.ResourceName(cmp.Or(kind, DefaultGPU)), gpus)
	}
	return list
}

func (r *reader) labels(ofTemplate map[string]string) map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, ofTemplate)
	for _, item := range r.list(CapacityPrefix + "labels") {
		key, value, found := strings.Cut(item, "=")
		if key, value = Clean(key), Clean(value); found && ValidLabel(key, value) {
			labels[key] = value
		} else {
			r.fail(CapacityPrefix+"labels", fmt.Sprintf("%.60q is not key=value", item))
		}
	}
	return labels
}

func (r *reader) taints(ofTemplate []corev1.Taint) []corev1.Taint {
	effects := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule}
	taints := slices.Clone(ofTemplate)
	for _, item := range r.list(CapacityPrefix + "taints") {
		label, effect, _ := strings.Cut(item, ":")
		key, value, _ := strings.Cut(label, "=")
		i := slices.IndexFunc(effects, func(e corev1.TaintEffect) bool { return strings.EqualFold(string(e), Clean(effect)) })
		if i < 0 || !ValidLabel(Clean(key), Clean(value)) {
			r.fail(CapacityPrefix+"taints", fmt.Sprintf("%.60q is not key=value:Effect, with NoSchedule, NoExecute or PreferNoSchedule", item))
			continue
		}
		taint := corev1.Taint{Key: Clean(key), Value: Clean(value), Effect: effects[i]}
		taints = append(slices.DeleteFunc(taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) }), taint)
	}
	return taints
}
