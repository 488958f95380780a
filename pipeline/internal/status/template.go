package status

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
)

// templateWrite returns the managed PodTemplate as written or, with an error, the one that there is, if any.
type templateWrite func(context.Context) (*corev1.PodTemplate, error)

// templateFor returns the buffer's managed PodTemplate if that matches its chunk, and otherwise the write that makes it so.
func (s *Stage) templateFor(w *written, buffer *crds.CapacityBuffer, placed *result.Placed) (*corev1.PodTemplate, templateWrite) {
	if placed.Granted == nil {
		return nil, nil // There is no chunk. An old template stays, for what is stored on it.
	}
	live := s.managedTemplate(w, buffer)
	annotations := map[string]string{crds.AnnotationDigest: digest(placed.Granted.Template)}
	maps.Copy(annotations, placed.Stored)

	client := s.Templates.PodTemplates(buffer.Namespace)
	note := func(stored *corev1.PodTemplate, err error) (*corev1.PodTemplate, error) {
		if apierrors.IsAlreadyExists(err) || live != nil && apierrors.IsNotFound(err) {
			err = apierrors.NewConflict(corev1.Resource("podtemplates"), buffer.Name, err) // The cache is behind.
		}
		if err != nil {
			return live, fmt.Errorf("could not write the managed PodTemplate, and will try again: %w", err)
		}
		stored.ManagedFields, w.template = nil, stored
		return stored, nil
	}
	if live == nil {
		return nil, func(ctx context.Context) (*corev1.PodTemplate, error) {
			return note(client.Create(ctx, &corev1.PodTemplate{
				ObjectMeta: metav1.ObjectMeta{Name: s.templateName(buffer), Annotations: annotations, OwnerReferences: []metav1.OwnerReference{{
					APIVersion: s.Buffers.APIVersion(), Kind: crds.Kind, Name: buffer.Name, UID: buffer.UID, Controller: new(true),
				}}},
				Template: *placed.Granted.Template,
			}, metav1.CreateOptions{FieldManager: crds.FieldManager}))
		}
	}
	update := live.DeepCopy()
	maps.DeleteFunc(update.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, crds.Prefix) && key != crds.AnnotationHistory })
	for key, value := range annotations {
		metav1.SetMetaDataAnnotation(&update.ObjectMeta, key, value)
	}
	if maps.Equal(update.Annotations, live.Annotations) && live.Generation == w.expectedGeneration(buffer, live) {
		return live, nil
	}
	update.Template = *placed.Granted.Template
	return nil, func(ctx context.Context) (*corev1.PodTemplate, error) {
		return note(client.Update(ctx, update, metav1.UpdateOptions{FieldManager: crds.FieldManager}))
	}
}

// toUpdate returns a copy of a cached template that can be written back.
func toUpdate(cached *corev1.PodTemplate) *corev1.PodTemplate {
	update := cached.DeepCopy()
	update.Template.ResourceVersion = "" // Trimming has set it.
	return update
}

// managedTemplate returns the cached one, or our last write if the cache has yet to show that.
func (s *Stage) managedTemplate(w *written, buffer *crds.CapacityBuffer) *corev1.PodTemplate {
	if w.template == nil || s.Caches.PodTemplates.Seen(w.template.ResourceVersion) {
		return s.Caches.ManagedTemplate(buffer)
	}
	return w.template
}

// expectedGeneration is the one that we caused. The server adds defaults, so contents cannot be compared, and any other shows an edit.
func (w *written) expectedGeneration(buffer *crds.CapacityBuffer, live *corev1.PodTemplate) int64 {
	if w.template != nil && w.template.UID == live.UID {
		return w.template.Generation
	}
	return ptr.Deref(buffer.Status.PodTemplateGeneration, 0)
}

// templateName is the name that upstream uses, unless that is too long or
// somebody else's. Then a digest of the buffer's UID keeps it apart.
func (s *Stage) templateName(buffer *crds.CapacityBuffer) string {
	const prefix, suffix = "capacitybuffer-", "-pod-template"
	name := prefix + buffer.Name + suffix
	stem := strings.TrimRight(buffer.Name[:min(len(buffer.Name), 200)], ".-")
	sum := sha256.Sum256([]byte(buffer.UID))
	for len(name) > validation.DNS1123SubdomainMaxLength || s.takenByOther(buffer, name) {
		name, sum = prefix+stem+"-"+hex.EncodeToString(sum[:5])+suffix, sha256.Sum256(sum[:])
	}
	return name
}

// takenByOther counts a name that the spec refers to as taken, whether or not the template exists yet.
func (s *Stage) takenByOther(buffer *crds.CapacityBuffer, name string) bool {
	if ref := buffer.Spec.PodTemplateRef; ref != nil && ref.Name == name {
		return true
	}
	template := s.Caches.PodTemplates.Get(buffer.Namespace, name)
	return template != nil && !metav1.IsControlledBy(template, buffer)
}

func digest(template *corev1.PodTemplateSpec) string {
	encoded, _ := template.Marshal() // Generated marshalers fail only on a short buffer.
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:12])
}
