package crds

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/discovery"
)

// Manifest is Headroom's CustomResourceDefinition, as YAML.
//
//go:embed capacitybuffers.yaml
var Manifest string

// What can be wrong with the installed CRD.
var (
	ErrNotInstalled  = errors.New("the CapacityBuffer CRD is not installed: apply crds/capacitybuffers.yaml")
	ErrClusterScoped = errors.New("the installed CapacityBuffer CRD is cluster-scoped, and Headroom needs a namespaced one: run `headroom migrate`")
)

// ServedVersion returns the newest version at which the server has namespaced
// buffers. It asks discovery, so it needs no right to read the CRD.
func ServedVersion(ctx context.Context, client discovery.DiscoveryInterface) (string, error) {
	for _, version := range []string{Version, "v1alpha1"} {
		list, err := discovery.ToDiscoveryInterfaceWithContext(client).ServerResourcesForGroupVersionWithContext(ctx, Group+"/"+version)
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return "", fmt.Errorf("discover %s/%s: %w", Group, version, err)
		}
		for _, resource := range list.APIResources {
			if resource.Name != Resource {
				continue
			}
			if !resource.Namespaced {
				return "", ErrClusterScoped
			}
			return version, nil
		}
	}
	return "", ErrNotInstalled
}

// DefinitionName is the name of the CRD.
const DefinitionName = Resource + "." + Group

// Definitions is where CRDs are served.
var Definitions = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// Definition returns Manifest as an object.
func Definition() *unstructured.Unstructured {
	definition := &unstructured.Unstructured{}
	_ = yaml.Unmarshal([]byte(Manifest), &definition.Object) // It is generated, and tests read it.
	return definition
}

// Installed is how a CapacityBuffer CRD compares with Headroom's.
//
// +kubebuilder:object:generate=false
type Installed struct {
	ClusterScoped bool
	// Served are the versions on offer, Storage the one written, and Stored all that may be in storage.
	Served, Stored []string
	Storage        string
	// Strategies is the enum of spec.provisioningStrategy, if a served version has one.
	Strategies []string
	// Lacks names what only Headroom's CRD has, and Extra the versions and fields that only this one has.
	Lacks, Extra []string
}

// Current reports whether there is nothing to migrate.
func (i *Installed) Current() bool {
	return !i.ClusterScoped && len(i.Strategies)+len(i.Lacks) == 0 && i.Storage == Version && slices.Equal(i.Stored, []string{Version})
}

// +kubebuilder:object:generate=false
type definition struct {
	Spec struct {
		Scope    string `json:"scope"`
		Versions []struct {
			Name         string              `json:"name"`
			Served       bool                `json:"served"`
			Storage      bool                `json:"storage"`
			Subresources map[string]struct{} `json:"subresources"`
			Schema       struct {
				Root property `json:"openAPIV3Schema"`
			} `json:"schema"`
		} `json:"versions"`
	} `json:"spec"`
	Status struct {
		StoredVersions []string `json:"storedVersions"`
	} `json:"status"`
}

// +kubebuilder:object:generate=false
type property struct {
	Properties map[string]property `json:"properties"`
	Enum       []any               `json:"enum"`
}

// features names the versions, the subresources and the fields of spec and status.
func (d *definition) features() map[string]bool {
	features := map[string]bool{}
	for _, v := range d.Spec.Versions {
		features["the version "+v.Name] = true
		for name := range v.Subresources {
			features["the "+name+" subresource"] = true
		}
		for _, part := range []string{"spec", "status"} {
			for name := range v.Schema.Root.Properties[part].Properties {
				features[part+"."+name] = true
			}
		}
	}
	return features
}

// Inspect compares a CRD, as the server has it, with Headroom's.
func Inspect(crd *unstructured.Unstructured) (*Installed, error) {
	var theirs, ours definition
	read := runtime.DefaultUnstructuredConverter.FromUnstructured
	if err := errors.Join(read(crd.Object, &theirs), read(Definition().Object, &ours)); err != nil {
		return nil, fmt.Errorf("read the CRD %s: %w", crd.GetName(), err)
	}
	i := &Installed{ClusterScoped: theirs.Spec.Scope == "Cluster", Stored: theirs.Status.StoredVersions}
	for _, v := range theirs.Spec.Versions {
		if v.Storage {
			i.Storage = v.Name
		}
		if !v.Served {
			continue
		}
		i.Served = append(i.Served, v.Name)
		for _, value := range v.Schema.Root.Properties["spec"].Properties["provisioningStrategy"].Enum {
			if text := fmt.Sprint(value); !slices.Contains(i.Strategies, text) {
				i.Strategies = append(i.Strategies, text)
			}
		}
	}
	has, wants := theirs.features(), ours.features()
	has["the version v1alpha1"] = true // Nobody needs it.
	i.Lacks = slices.DeleteFunc(slices.Sorted(maps.Keys(wants)), func(name string) bool { return has[name] })
	i.Extra = slices.DeleteFunc(slices.Sorted(maps.Keys(has)), func(name string) bool { return wants[name] })
	return i, nil
}
