// Package v1alpha1 exists so that the generated CRD serves the older version,
// which has the same fields as v1beta1.
//
// +groupName=autoscaling.x-k8s.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/crds"
)

// CapacityBuffer asks for spare room for a number of pods of one shape.
//
// +kubebuilder:deprecatedversion
// +kubebuilder:resource:scope=Namespaced,shortName=cb
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.selector
// +kubebuilder:printcolumn:name="Ready",type=integer,JSONPath=`.status.readyReplicas`,description="Chunks that fit on usable nodes now."
// +kubebuilder:printcolumn:name="Granted",type=integer,JSONPath=`.status.replicas`,description="Chunks kept after limits and quota."
// +kubebuilder:printcolumn:name="Available",type=string,JSONPath=`.status.conditions[?(@.type=="Available")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Available")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Available")].message`
// +kubebuilder:printcolumn:name="Strategy",type=string,JSONPath=`.spec.provisioningStrategy`,priority=1
// +kubebuilder:printcolumn:name="Template",type=string,JSONPath=`.status.podTemplateRef.name`,priority=1
type CapacityBuffer struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +required
	Spec crds.CapacityBufferSpec `json:"spec"`
	// +optional
	Status crds.CapacityBufferStatus `json:"status,omitzero"`
}
