package migrate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/restmapper"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/operator/internal/render"
)

// placeAll lists the cluster-scoped buffers and gives each its namespace, or says what stands in the way of any.
func (m *Migration) placeAll(ctx context.Context, version string) ([]unstructured.Unstructured, error) {
	list, err := m.buffers(version).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("list buffers: %w", err)
	}
	mapper := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(m.Cluster.Kube.Discovery()))
	var errs []error
	unused := maps.Clone(m.Into)
	for i := range list.Items {
		b := &list.Items[i]
		delete(unused, b.GetName())
		namespace, err := m.place(ctx, mapper, b)
		if err == nil {
			err = m.usable(ctx, namespace)
		}
		if b.SetNamespace(namespace); err != nil {
			errs = append(errs, fmt.Errorf("the buffer %s: %w", b.GetName(), err))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(unused)) {
		errs = append(errs, fmt.Errorf("--into: there is no buffer %q", name))
	}
	return list.Items, errors.Join(errs...)
}

func (m *Migration) usable(ctx context.Context, name string) error {
	namespace, err := m.Cluster.Kube.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
	if err == nil && namespace.DeletionTimestamp != nil {
		return fmt.Errorf("the namespace %s is being deleted: choose another with --into", name)
	}
	return err
}

// place finds the one namespace in which the buffer's reference means something.
func (m *Migration) place(ctx context.Context, mapper meta.RESTMapper, raw *unstructured.Unstructured) (string, error) {
	if finalizers := raw.GetFinalizers(); len(finalizers) > 0 {
		return "", fmt.Errorf("its finalizer %s would hold up the CRD's deletion: remove it first", finalizers[0])
	}
	if namespace := m.Into[raw.GetName()]; namespace != "" {
		return namespace, nil
	}
	ref := referenceOf(raw).Tidy()
	namespaces, err := m.namespacesWith(ctx, mapper, ref)
	fix := fmt.Sprintf("say where it belongs with --into %s=NAMESPACE", raw.GetName())
	switch {
	case err != nil:
		return "", fmt.Errorf("%w: %s", err, fix)
	case len(namespaces) == 1:
		return namespaces[0], nil
	case m.Fallback != "" && (len(namespaces) == 0 || slices.Contains(namespaces, m.Fallback)):
		return m.Fallback, nil
	case len(namespaces) == 0:
		return "", fmt.Errorf("no namespace has what it refers to (%s %s): %s", ref.Kind, ref.Name, fix)
	default:
		return "", fmt.Errorf("there is a %s %s in each of %s: %s", ref.Kind, ref.Name, render.Some(namespaces), fix)
	}
}

func referenceOf(buffer *unstructured.Unstructured) crds.ScalableRef {
	text := func(ref, field string) string {
		value, _, _ := unstructured.NestedString(buffer.Object, "spec", ref, field)
		return value
	}
	if name := text("scalableRef", "name"); name != "" {
		return crds.ScalableRef{APIGroup: text("scalableRef", "apiGroup"), Kind: text("scalableRef", "kind"), Name: name}
	}
	return crds.ScalableRef{Kind: "PodTemplate", Name: text("podTemplateRef", "name")}
}

func (m *Migration) namespacesWith(ctx context.Context, mapper meta.RESTMapper, ref crds.ScalableRef) (namespaces []string, err error) {
	if ref.Name == "" {
		return nil, nil
	}
	// The singular of a resource is its kind in lower case. Without a group, any will do.
	resource, err := mapper.ResourceFor(schema.GroupVersionResource{Group: ref.APIGroup, Resource: strings.ToLower(ref.Kind)})
	if meta.IsNoMatchError(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	named := fields.OneTermEqualSelector(metav1.ObjectNameField, ref.Name)
	list, err := m.Cluster.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{FieldSelector: named.String()})
	if err != nil {
		return nil, err
	}
	for _, object := range list.Items {
		if object.GetNamespace() != "" {
			namespaces = append(namespaces, object.GetNamespace())
		}
	}
	return namespaces, nil
}
