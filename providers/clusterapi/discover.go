package clusterapi

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
)

// errUnanswered tells a server that could not be asked from one that has no node groups.
var errUnanswered = errors.New("cannot discover")

// served maps kinds to where the server has them.
type served map[string]schema.GroupVersionResource

// discoverKinds finds each kind by itself: at the pinned version if there is one,
// else at the first that has it, starting with the preferred one.
func discoverKinds(ctx context.Context, client discovery.DiscoveryInterfaceWithContext, group, pinned string, kinds ...string) (served, error) {
	versions := []string{pinned}
	if pinned == "" {
		groups, err := client.ServerGroupsWithContext(ctx)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(groups.Groups, func(g metav1.APIGroup) bool { return g.Name == group })
		if i < 0 {
			return served{}, nil
		}
		versions = []string{groups.Groups[i].PreferredVersion.Version}
		for _, v := range groups.Groups[i].Versions {
			versions = append(versions, v.Version)
		}
	}
	found := served{}
	for _, version := range slices.Compact(versions) {
		list, err := client.ServerResourcesForGroupVersionWithContext(ctx, group+"/"+version)
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		for _, r := range list.APIResources {
			if _, known := found[r.Kind]; !known && slices.Contains(kinds, r.Kind) && !strings.Contains(r.Name, "/") {
				found[r.Kind] = schema.GroupVersionResource{Group: group, Version: version, Resource: r.Name}
			}
		}
		if len(found) == len(kinds) {
			break
		}
	}
	return found, nil
}

func (p *provider) discover(ctx context.Context) (served, error) {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	c := &p.config
	found, err := discoverKinds(ctx, c.Discovery, c.Group, c.Version, allKinds...)
	if err != nil {
		return nil, fmt.Errorf("%w %s on the server %s: %w", errUnanswered, c.Group, c.Server, err)
	}
	// Without these two, as while CRDs are being installed, every group would seem to have no machines.
	if found.has(kindSet) && found.has(kindMachine) {
		return found, nil
	}
	if c.Version != "" {
		return nil, fmt.Errorf("the server %s has no node groups under %s/%s: correct or unset CAPI_VERSION, or set CAPI_GROUP", c.Server, c.Group, c.Version)
	}
	return nil, fmt.Errorf("the server %s has no node groups under the API group %s: install Cluster API, set CAPI_GROUP (--capi-group) "+
		"or --cloud-config, or use the strategy headroom.sh/placeholder-pods", c.Server, c.Group)
}

func (s served) has(kind string) bool {
	_, ok := s[kind]
	return ok
}

func (s served) String() string {
	var parts []string
	for kind, resource := range s {
		parts = append(parts, kind+" at "+resource.GroupVersion().String())
	}
	slices.Sort(parts)
	return strings.Join(parts, ", ")
}
