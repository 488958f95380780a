package suite

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
)

// bulky gives a shape a megabyte that scheduling does not read, with fields that are valid only together.
func bulky(shape *corev1.PodTemplateSpec) {
	text, spec := strings.Repeat("x", 100_000), &shape.Spec
	shape.Annotations = map[string]string{"example.com/note": text}
	spec.DNSPolicy, spec.DNSConfig = corev1.DNSNone, &corev1.PodDNSConfig{Nameservers: []string{"127.0.0.1"}}
	spec.Volumes = []corev1.Volume{{Name: "config", VolumeSource: corev1.VolumeSource{
		CSI: &corev1.CSIVolumeSource{Driver: "config.example.com", VolumeAttributes: map[string]string{"text": text}},
	}}}
	app := &spec.Containers[0]
	app.Args, app.VolumeMounts = []string{text}, []corev1.VolumeMount{{Name: "config", MountPath: "/config"}}
	for i := range 7 {
		app.Env = append(app.Env, corev1.EnvVar{Name: fmt.Sprint("V", i), Value: text})
	}
}

func TestOnlyWhatSchedulingReadsIsStored(t *testing.T) {
	f := Shared(t)
	f.Node(Machine(fourCPUs))
	buffer := f.BufferOf("web", 5, f.Shape("cpu=1", bulky), Annotation("example.com/note", strings.Repeat("x", 200_000)))
	buffer.AwaitChunks(4, 5)
	managed := buffer.AwaitManaged(requestingCPU("1"))
	if managed.Size() > 4000 || managed.Generation != 1 || managed.Template.ResourceVersion != "" {
		t.Errorf("the managed template has %d bytes at generation %d", managed.Size(), managed.Generation)
	}

	// Earlier releases stored the whole template. That is replaced once, and the history stays, even one that cannot be read yet.
	const later = `{"version":2}`
	managed.Template, managed.Annotations[crds.AnnotationDigest], managed.Annotations[crds.AnnotationHistory] = f.Shape("cpu=1", bulky), "whole", later
	_, err := f.Kube.CoreV1().PodTemplates(f.Namespace).Update(t.Context(), managed, metav1.UpdateOptions{})
	f.Check(err)
	wantReplacedOnce := func(template *corev1.PodTemplate) error {
		if template.Size() > 4000 || template.Generation != 3 || template.Annotations[crds.AnnotationHistory] != later {
			return fmt.Errorf("it has %d bytes at generation %d, and %v", template.Size(), template.Generation, template.Annotations)
		}
		return nil
	}
	buffer.AwaitManaged(wantReplacedOnce)
	buffer.Update(Replicas(4))
	buffer.AwaitAvailable()
	buffer.AwaitManaged(wantReplacedOnce)

	crowded := f.BufferOf("crowded", 1, f.Shape("cpu=1", func(shape *corev1.PodTemplateSpec) {
		for i := range 256 {
			shape.Spec.Tolerations = append(shape.Spec.Tolerations, corev1.Toleration{Key: fmt.Sprint("k", i)})
		}
	}))
	f.WantMentions(crowded.AwaitRefused(crds.ReasonPodTooLarge), "256 tolerations")
	buffer.AwaitAvailable()
}
