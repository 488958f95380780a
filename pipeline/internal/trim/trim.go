// Package trim cuts a pod template down to what the scheduler, quota and Cluster Autoscaler's
// injector read, and sets the limits of what is left. Every buffer has a copy of that. It is pure.
package trim

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
)

const (
	autoscalerPrefix = "cluster-autoscaler.kubernetes.io/"
	// A container must have an image. One whose name no registry would take is replaced by unreadImage.
	maxImageBytes = 512
	unreadImage   = "omitted"
	digestLength  = 32
)

// Template returns what is read of a template, which is a valid template too. It shares memory with the whole one.
//
// If that leaves anything out, ResourceVersion is a digest of the whole but for its labels, so that a
// change to the rest still shows. Nothing else uses that field of a template, and no pod inherits it.
func Template(whole *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	kept := &corev1.PodTemplateSpec{ObjectMeta: podMeta(&whole.ObjectMeta), Spec: podSpec(&whole.Spec)}
	if len(whole.ResourceVersion) == digestLength {
		kept.ResourceVersion = whole.ResourceVersion // It has been trimmed before.
	}
	if kept.Size() != whole.Size() {
		unlabelled := *whole
		unlabelled.Labels = nil
		encoded, _ := unlabelled.Marshal() // Generated marshalers fail only on a short buffer.
		sum := sha256.Sum256(encoded)
		kept.ResourceVersion = hex.EncodeToString(sum[:digestLength/2])
	}
	return kept
}

// IsPartial reports whether Template has left something out.
func IsPartial(template *corev1.PodTemplateSpec) bool { return template.ResourceVersion != "" }

// Pod returns what is read of a pod, and its name. It shares memory with the whole one.
func Pod(whole *corev1.Pod) *corev1.Pod {
	kept := &corev1.Pod{ObjectMeta: podMeta(&whole.ObjectMeta), Spec: podSpec(&whole.Spec)}
	kept.Namespace, kept.Name, kept.UID = whole.Namespace, whole.Name, whole.UID
	return kept
}

func podMeta(from *metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{Labels: from.Labels, Annotations: Annotations(from.Annotations, func(key string) bool {
		return strings.HasPrefix(key, autoscalerPrefix) || key == crds.AnnotationDoNotDisrupt
	})}
}

// podSpec also keeps the server's defaults. They are in the stored digest, so without them an upgrade would rewrite every managed PodTemplate.
func podSpec(from *corev1.PodSpec) corev1.PodSpec {
	spec := corev1.PodSpec{
		Containers: containers(from.Containers, from.HostNetwork), InitContainers: containers(from.InitContainers, from.HostNetwork),
		Resources: from.Resources, Overhead: from.Overhead, RuntimeClassName: from.RuntimeClassName, ResourceClaims: from.ResourceClaims,
		NodeName: from.NodeName, NodeSelector: from.NodeSelector, Affinity: from.Affinity, Tolerations: from.Tolerations,
		TopologySpreadConstraints: from.TopologySpreadConstraints, HostNetwork: from.HostNetwork, HostUsers: from.HostUsers, OS: from.OS,
		SchedulerName: from.SchedulerName, SchedulingGates: from.SchedulingGates, SchedulingGroup: from.SchedulingGroup,
		Priority: from.Priority, PriorityClassName: from.PriorityClassName, PreemptionPolicy: from.PreemptionPolicy,
		ActiveDeadlineSeconds: from.ActiveDeadlineSeconds, RestartPolicy: from.RestartPolicy, TerminationGracePeriodSeconds: from.TerminationGracePeriodSeconds,
	}
	if from.DNSPolicy != corev1.DNSNone { // That one is not valid without dnsConfig.
		spec.DNSPolicy = from.DNSPolicy
	}
	if from.SecurityContext != nil {
		spec.SecurityContext = &corev1.PodSecurityContext{}
	}
	for i := range from.Volumes {
		if limitsPlacement(&from.Volumes[i]) {
			spec.Volumes = append(spec.Volumes, volume(from.Volumes[i]))
		}
	}
	return spec
}

func containers(from []corev1.Container, hostNetwork bool) []corev1.Container {
	if len(from) == 0 {
		return nil
	}
	kept := make([]corev1.Container, len(from))
	for i := range from {
		c := &from[i]
		kept[i] = corev1.Container{
			Name: c.Name, Image: c.Image, Resources: c.Resources, RestartPolicy: c.RestartPolicy, RestartPolicyRules: c.RestartPolicyRules,
			ImagePullPolicy: c.ImagePullPolicy, TerminationMessagePolicy: c.TerminationMessagePolicy,
		}
		if len(c.Image) > maxImageBytes {
			kept[i].Image = unreadImage
		}
		if c.TerminationMessagePath == corev1.TerminationMessagePathDefault {
			kept[i].TerminationMessagePath = corev1.TerminationMessagePathDefault
		}
		for _, port := range c.Ports {
			if hostNetwork || port.HostPort != 0 {
				kept[i].Ports = append(kept[i].Ports, port)
			}
		}
	}
	return kept
}

func limitsPlacement(v *corev1.Volume) bool {
	return v.PersistentVolumeClaim != nil || v.Ephemeral != nil ||
		v.GCEPersistentDisk != nil || v.AWSElasticBlockStore != nil || v.RBD != nil || v.ISCSI != nil ||
		v.AzureDisk != nil || v.Cinder != nil || v.PortworxVolume != nil || v.VsphereVolume != nil
}

func volume(v corev1.Volume) corev1.Volume {
	if v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil {
		claim := v.Ephemeral.VolumeClaimTemplate
		v.Ephemeral = &corev1.EphemeralVolumeSource{VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{
			ObjectMeta: metav1.ObjectMeta{Annotations: ClassAnnotation(claim.Annotations)}, Spec: claim.Spec,
		}}
	}
	return v
}
