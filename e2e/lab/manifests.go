package lab

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
)

// fields is a JSON object.
type fields = map[string]any

// ParseManifests decodes a stream of YAML or JSON documents.
func ParseManifests(manifests []byte) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(manifests))
	for {
		object := &unstructured.Unstructured{}
		switch err := decoder.Decode(object); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, err
		case len(object.Object) > 0:
			objects = append(objects, object)
		}
	}
}

// readManifests decodes the documents of some files.
func readManifests(paths ...string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		parsed, err := ParseManifests(content)
		if err != nil {
			return nil, fmt.Errorf("parse %s: %w", path, err)
		}
		objects = append(objects, parsed...)
	}
	return objects, nil
}

// Apply applies objects in order, on the server side, and clears the namespace of
// the cluster-scoped ones. It returns once the kinds of any CRDs among them are served.
func (c *Cluster) Apply(ctx context.Context, objects ...*unstructured.Unstructured) error {
	var defined []schema.GroupVersionKind
	for _, object := range objects {
		client, err := c.clientFor(ctx, object.GroupVersionKind(), object.GetNamespace())
		if err != nil {
			return err
		}
		applied, err := client.Apply(ctx, object.GetName(), object, metav1.ApplyOptions{FieldManager: "lab", Force: true})
		if err != nil {
			return fmt.Errorf("apply %s %s: %w", object.GetKind(), object.GetName(), err)
		}
		object.SetNamespace(applied.GetNamespace())
		defined = append(defined, kindsDefinedBy(object)...)
	}
	for _, kind := range defined {
		if _, err := c.clientFor(ctx, kind, metav1.NamespaceAll); err != nil {
			return err
		}
	}
	return nil
}

// Delete deletes an object, unless it is gone.
func (c *Cluster) Delete(ctx context.Context, object *unstructured.Unstructured) error {
	client, err := c.clientFor(ctx, object.GroupVersionKind(), object.GetNamespace())
	if err == nil {
		err = client.Delete(ctx, object.GetName(), metav1.DeleteOptions{})
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// clientFor waits for a kind to be served. It asks the server each time,
// because tests add and remove kinds.
func (c *Cluster) clientFor(ctx context.Context, kind schema.GroupVersionKind, namespace string) (client dynamic.ResourceInterface, err error) {
	err = Await(ctx, func(context.Context) error {
		served, err := c.Kube.Discovery().ServerResourcesForGroupVersion(kind.GroupVersion().String())
		if err != nil {
			return fmt.Errorf("discover %s: %w", kind, err)
		}
		// A resource is listed before its subresources.
		for _, resource := range served.APIResources {
			if resource.Kind == kind.Kind {
				if !resource.Namespaced {
					namespace = ""
				}
				client = c.Dynamic.Resource(kind.GroupVersion().WithResource(resource.Name)).Namespace(namespace)
				return nil
			}
		}
		return fmt.Errorf("%s is not served", kind)
	})
	return client, err
}

func kindsDefinedBy(object *unstructured.Unstructured) []schema.GroupVersionKind {
	if object.GetKind() != "CustomResourceDefinition" {
		return nil
	}
	group, _, _ := unstructured.NestedString(object.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(object.Object, "spec", "names", "kind")
	var kinds []schema.GroupVersionKind
	for _, version := range itemsAt(object, "spec", "versions") {
		if version["served"] == true {
			kinds = append(kinds, schema.GroupVersionKind{Group: group, Version: fmt.Sprint(version["name"]), Kind: kind})
		}
	}
	return kinds
}

// itemsAt returns the objects in a list field. They are not copies.
func itemsAt(object *unstructured.Unstructured, path ...string) []fields {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
	list, _ := value.([]any)
	var items []fields
	for _, item := range list {
		if item, ok := item.(fields); ok {
			items = append(items, item)
		}
	}
	return items
}

func newObject(kind schema.GroupVersionKind, namespace, name string, content fields) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: content}
	object.SetGroupVersionKind(kind)
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}
