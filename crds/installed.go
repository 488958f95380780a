package crds

import (
	"context"
	_ "embed"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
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
