package crds

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CapacityBuffer asks for spare room for a number of pods of one shape.
// One pod's worth of room is called a chunk.
//
// +kubebuilder:object:root=true
// +kubebuilder:storageversion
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

	// Spec says what room to keep.
	// +required
	Spec CapacityBufferSpec `json:"spec"`
	// Status says what room is kept.
	// +optional
	Status CapacityBufferStatus `json:"status,omitzero"`
}

// CapacityBufferSpec names a pod shape and a number of chunks.
//
// +kubebuilder:validation:XValidation:rule="!has(self.podTemplateRef) || has(self.replicas) || has(self.limits)",message="podTemplateRef needs a size: set replicas or limits"
// +kubebuilder:validation:XValidation:rule="!(has(self.podTemplateRef) && has(self.scalableRef))",message="set podTemplateRef or scalableRef, not both"
type CapacityBufferSpec struct {
	// ProvisioningStrategy picks who keeps the room, and how. Any string is
	// accepted; a controller leaves alone the ones that it does not know.
	// +kubebuilder:default="buffer.x-k8s.io/active-capacity"
	// +optional
	ProvisioningStrategy *string `json:"provisioningStrategy,omitempty"`
	// PodTemplateRef takes the shape from a PodTemplate in this namespace.
	// +optional
	PodTemplateRef *LocalObjectRef `json:"podTemplateRef,omitempty"`
	// ScalableRef takes the shape from a workload in this namespace.
	// +optional
	ScalableRef *ScalableRef `json:"scalableRef,omitempty"`
	// Replicas is a number of chunks. With percentage, the larger one wins.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`
	// Percentage is a share of the workload's replicas, rounded up.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Percentage *int32 `json:"percentage,omitempty"`
	// Limits caps the summed requests of all chunks. Alone, it asks for as
	// many chunks as fit under it.
	// +optional
	Limits map[corev1.ResourceName]Quantity `json:"limits,omitzero"`
}

// LocalObjectRef names an object in the buffer's namespace.
type LocalObjectRef struct {
	// Name is the object's name.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
}

// ScalableRef names a workload in the buffer's namespace.
type ScalableRef struct {
	// APIGroup is the workload's group, without a version. Empty is the core group.
	// +optional
	APIGroup string `json:"apiGroup,omitempty"`
	// Kind is a built-in workload kind, or any kind with a scale subresource.
	// +kubebuilder:validation:MinLength=1
	Kind string `json:"kind"`
	// Name is the workload's name.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
}

// CapacityBufferStatus is what the spec came to, and how much of it is there.
type CapacityBufferStatus struct {
	// PodTemplateRef names the managed PodTemplate: one chunk, after defaulting.
	// +optional
	PodTemplateRef *LocalObjectRef `json:"podTemplateRef,omitempty"`
	// PodTemplateGeneration is the generation of the managed PodTemplate.
	// +optional
	PodTemplateGeneration *int64 `json:"podTemplateGeneration,omitempty"`
	// Replicas is the number of chunks granted after limits and quota.
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`
	// ReadyReplicas is the number of chunks that fit on usable nodes now.
	// +optional
	ReadyReplicas *int32 `json:"readyReplicas,omitempty"`
	// Selector matches no pod. A HorizontalPodAutoscaler demands one, and as a
	// default it outlasts writers that do not know the field.
	// +kubebuilder:default="headroom.sh/matches-no-pod"
	// +optional
	Selector string `json:"selector,omitempty"`
	// ProvisioningStrategy is the strategy in force.
	// +optional
	ProvisioningStrategy *string `json:"provisioningStrategy,omitempty"`
	// Conditions are Available, ReadyForProvisioning, LimitedByQuotas and Provisioning.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// CapacityBufferList is a list of buffers.
//
// +kubebuilder:object:root=true
type CapacityBufferList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []CapacityBuffer `json:"items"`
}

// Strategy returns the buffer's provisioning strategy; unset and empty mean the default.
func (b *CapacityBuffer) Strategy() string {
	if s := b.Spec.ProvisioningStrategy; s != nil && *s != "" {
		return *s
	}
	return StrategyActiveCapacity
}
