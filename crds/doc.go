// Package crds holds the CapacityBuffer API as Headroom speaks it: the Go types,
// the CustomResourceDefinition generated from them, a client, and the names of
// the annotations, conditions and reasons that users can rely on.
//
// +kubebuilder:object:generate=true
// +groupName=autoscaling.x-k8s.io
// +versionName=v1beta1
package crds
