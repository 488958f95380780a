package status

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/observability"
	"github.com/headroom-operator/headroom/pipeline/internal/demand"
	"github.com/headroom-operator/headroom/pipeline/internal/result"
)

// withdraw takes what we wrote off a buffer that is no longer ours. Once that is
// done we own nothing on it, so it happens once.
func (s *Stage) withdraw(ctx context.Context, buffer *crds.CapacityBuffer) error {
	if template := s.Caches.ManagedTemplate(buffer); template != nil && template.Annotations[crds.AnnotationDigest] != "" {
		if err := s.retire(ctx, template); err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("withdraw the managed PodTemplate: %w", err)
		}
	}
	status, changed := WithoutOurs(buffer)
	if !changed {
		return nil
	}
	stored, err := s.update(ctx, buffer, status)
	if stored != nil {
		observability.Log(ctx).Info("Withdrew from a buffer that is no longer ours")
	}
	return err
}

// retire deletes a managed PodTemplate, unless it has a history: a slip in the strategy must not cost five weeks of that.
func (s *Stage) retire(ctx context.Context, template *corev1.PodTemplate) error {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	client := s.Templates.PodTemplates(template.Namespace)
	stored := template.Annotations[crds.AnnotationHistory]
	history, err := demand.Decode(stored)
	if err == nil {
		history.SetLevel(s.Clock.Now().Unix(), demand.Level{})
		stored = history.Encode()
	} else if !errors.Is(err, demand.ErrNewer) {
		return client.Delete(ctx, template.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &template.UID, ResourceVersion: &template.ResourceVersion}})
	}
	update := toUpdate(template)
	maps.DeleteFunc(update.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, crds.Prefix) })
	update.Annotations[crds.AnnotationHistory] = stored
	_, err = client.Update(ctx, update, metav1.UpdateOptions{FieldManager: crds.FieldManager})
	return err
}

// WithoutOurs leaves whatever the next controller has written already.
func WithoutOurs(buffer *crds.CapacityBuffer) (status crds.CapacityBufferStatus, changed bool) {
	status = *buffer.Status.DeepCopy()
	for _, entry := range buffer.ManagedFields {
		var owned result.FieldSet
		if entry.Manager != crds.FieldManager || entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) != nil {
			continue
		}
		ours := owned["f:status"]
		// With nothing to feed it, the injector would leave its condition standing.
		fed := ours["f:provisioningStrategy"] != nil && fedInjector(&status)
		status.Conditions = slices.DeleteFunc(status.Conditions, func(c metav1.Condition) bool {
			return ours["f:conditions"][`k:{"type":"`+c.Type+`"}`]["f:reason"] != nil || fed && c.Type == crds.ConditionProvisioning
		})
		unset(&status.Replicas, ours["f:replicas"])
		unset(&status.ReadyReplicas, ours["f:readyReplicas"])
		unset(&status.PodTemplateRef, ours["f:podTemplateRef"])
		unset(&status.PodTemplateGeneration, ours["f:podTemplateGeneration"])
		unset(&status.ProvisioningStrategy, ours["f:provisioningStrategy"])
	}
	changed = !equality.Semantic.DeepEqual(status, buffer.Status)
	if status.Selector = ""; len(status.Conditions) == 0 {
		status.Conditions = nil
	}
	return status, changed
}

func unset[T any](field **T, owned result.FieldSet) {
	if owned != nil {
		*field = nil
	}
}
