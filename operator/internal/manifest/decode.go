package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	resourceapi "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes/scheme"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers"
)

// kind is a kind that has a part in a plan.
type kind struct {
	// apiVersions has the current one first.
	apiVersions []string
	namespaced  bool
}

var kinds = map[string]kind{
	crds.Kind:               {[]string{crds.Group + "/" + crds.Version, crds.Group + "/v1alpha1"}, true},
	"PodTemplate":           {[]string{"v1"}, true},
	"Pod":                   {[]string{"v1"}, true},
	"ReplicationController": {[]string{"v1"}, true},
	"LimitRange":            {[]string{"v1"}, true},
	"ResourceQuota":         {[]string{"v1"}, true},
	"PersistentVolumeClaim": {[]string{"v1"}, true},
	"Namespace":             {[]string{"v1"}, false},
	"Deployment":            {[]string{"apps/v1"}, true},
	"ReplicaSet":            {[]string{"apps/v1"}, true},
	"StatefulSet":           {[]string{"apps/v1"}, true},
	"DaemonSet":             {[]string{"apps/v1"}, true},
	"Job":                   {[]string{"batch/v1"}, true},
	"PriorityClass":         {[]string{"scheduling.k8s.io/v1"}, false},
	"RuntimeClass":          {[]string{"node.k8s.io/v1"}, false},
	"StorageClass":          {[]string{"storage.k8s.io/v1"}, false},
	"DeviceClass":           {[]string{"resource.k8s.io/v1"}, false},
	"ResourceClaim":         {[]string{"resource.k8s.io/v1"}, true},
	"ResourceClaimTemplate": {[]string{"resource.k8s.io/v1"}, true},
}

func (r *reader) document(d document) error {
	if err := r.read.addObject(); err != nil {
		return err
	}
	if tooLarge := sizeOf(d.text).checkObject(); tooLarge != nil {
		return r.largeList(d, fmt.Errorf("%w: leave it out or, if it is a List, write it as kubectl get does with -o yaml or -o json", tooLarge))
	}
	value, err := r.parse(d, 0)
	if err != nil || value == nil {
		return err
	}
	return r.value(value, &unstructured.Unstructured{})
}

// largeList takes in the items of a list one by one. It returns otherwise if the document is no such list.
func (r *reader) largeList(d document, otherwise error) error {
	head, items, ok := cutItems(d)
	if !ok {
		return otherwise
	}
	value, err := r.parse(head, 0)
	fields, _ := value.(map[string]any)
	if none, isList := fields["items"].([]any); err != nil || !isList || len(none) > 0 {
		return otherwise
	}
	list, n := &unstructured.Unstructured{Object: fields}, 0
	if list.GetKind() == "" || list.GetAPIVersion() == "" {
		return errNoKind
	}
	for item := range items {
		value, err := r.parse(item, 1)
		if err != nil {
			return fmt.Errorf("item %d, read on its own since the list is large: %w", n+1, err)
		}
		values, _ := value.([]any)
		if err := r.items(values, n, list); err != nil {
			return err
		}
		n += len(values)
	}
	return nil
}

// parse checks the limits before each step that could take much more memory than the last.
func (r *reader) parse(d document, depth int) (value any, err error) {
	written := sizeOf(d.text)
	if err := written.checkObject(); err != nil {
		return nil, fmt.Errorf("%w: leave it out", err)
	}
	if !d.isJSON {
		added, err := aliased(d.text)
		if err != nil {
			return nil, cmp.Or(d.notJSON, err)
		}
		if err := cmp.Or(written.plus(added).checkObject(), r.read.add(added)); err != nil {
			return nil, fmt.Errorf("with its aliases expanded, %w", err)
		}
		if d.text, err = yaml.YAMLToJSON(d.text); err != nil {
			return nil, cmp.Or(d.notJSON, err)
		}
	}
	if err := json.Unmarshal(d.text, &value); err != nil {
		return nil, err
	}
	return value, vet(value, "", false, depth)
}

// items takes in those of a list, after the given number of earlier ones.
func (r *reader) items(items []any, earlier int, list *unstructured.Unstructured) error {
	for i, item := range items {
		err := r.read.addObject()
		if err == nil {
			err = r.value(item, list)
		}
		if err != nil {
			return fmt.Errorf("item %d: %w", earlier+i+1, err)
		}
	}
	return nil
}

var errNoKind = errors.New("apiVersion and kind must both be set")

// value takes in an object, or the items of a list.
func (r *reader) value(value any, list *unstructured.Unstructured) error {
	fields, ok := value.(map[string]any)
	if !ok {
		return errors.New("this is not a Kubernetes object: it needs apiVersion, kind and metadata")
	}
	object := &unstructured.Unstructured{Object: fields}
	// The API server leaves the kind off the items of a typed list.
	if object.GetKind() == "" && object.GetAPIVersion() == "" {
		object.SetKind(strings.TrimSuffix(list.GetKind(), "List"))
		object.SetAPIVersion(list.GetAPIVersion())
	}
	if object.GetKind() == "" || object.GetAPIVersion() == "" {
		return errNoKind
	}
	if items, ok := fields["items"].([]any); ok || object.GetKind() == "List" && fields["items"] == nil {
		return r.items(items, 0, object)
	}
	if err := r.object(object); err != nil {
		return fmt.Errorf("%.80s %.80q: %w", object.GetKind(), object.GetName(), err)
	}
	return nil
}

func (r *reader) object(raw *unstructured.Unstructured) error {
	k, known := kinds[raw.GetKind()]
	raw.SetManagedFields(nil)
	if !known || !slices.Contains(k.apiVersions, raw.GetAPIVersion()) {
		if scheme.Scheme.Recognizes(raw.GroupVersionKind()) {
			r.Skipped = append(r.Skipped, raw.GetKind()+"/"+raw.GetName())
			return misspelt(raw)
		}
		r.Custom = append(r.Custom, providers.Manifest{Unstructured: raw, DefaultNamespace: r.Namespace})
		return cmp.Or(misspelt(raw), r.read.keep(raw.Object))
	}
	delete(raw.Object, "status") // As on create.
	if err := r.read.keep(raw.Object); err != nil {
		return err
	}
	data, err := json.Marshal(raw.Object)
	if err != nil {
		return err
	}
	var object metav1.Object = &crds.CapacityBuffer{}
	if builtIn, err := scheme.Scheme.New(raw.GroupVersionKind()); err == nil {
		object, _ = builtIn.(metav1.Object) // All that kinds lists have metadata.
	}
	unknown, err := strictjson.UnmarshalStrict(data, object)
	if err = cmp.Or(err, errors.Join(unknown...)); err != nil {
		return err
	}
	name, namespace := object.GetName(), cmp.Or(object.GetNamespace(), r.Namespace)
	switch {
	case len(validation.IsDNS1123Subdomain(name)) > 0:
		return errors.New("metadata.name must be set, and be of lower-case letters, digits, '-' and '.'")
	case !k.namespaced:
		namespace = ""
	case len(validation.IsDNS1123Label(namespace)) > 0:
		return fmt.Errorf("the namespace %.80q must be of lower-case letters, digits and '-'", namespace)
	case r.Enforce && namespace != r.Namespace:
		return fmt.Errorf("its namespace is %s, and --namespace says %s: drop one of the two", namespace, r.Namespace)
	}
	object.SetNamespace(namespace)
	object.SetDeletionTimestamp(nil)
	if err := complete(object); err != nil {
		return err
	}
	key := [3]string{raw.GetKind(), namespace, name}
	if i, seen := r.index[key]; seen {
		r.Objects[i] = object
		return nil
	}
	r.index[key], r.Objects = len(r.Objects), append(r.Objects, object)
	return r.read.addToPlan(object)
}

// misspelt returns an error if an object to be skipped is of a kind that cannot exist.
func misspelt(raw *unstructured.Unstructured) error {
	given, _ := schema.ParseGroupVersion(strings.ToLower(strings.TrimSpace(raw.GetAPIVersion())))
	for name, k := range kinds {
		// Other projects have a Job or a StatefulSet too, in groups of their own.
		ours := name == crds.Kind || !strings.Contains(given.Group, ".") || strings.HasPrefix(k.apiVersions[0], given.Group+"/")
		// Servers still have older versions of the resource API, which a plan does not read.
		ours = ours && (given.Group != resourceapi.GroupName || !scheme.Scheme.Recognizes(raw.GroupVersionKind()))
		if ours && strings.EqualFold(name, strings.TrimSpace(raw.GetKind())) {
			return fmt.Errorf("the server would not know it: write apiVersion: %s and kind: %s", k.apiVersions[0], name)
		}
	}
	builtIn := slices.Contains([]string{"", "apps", "batch"}, given.Group)
	if builtIn && !scheme.Scheme.Recognizes(raw.GroupVersionKind()) || len(validation.IsDNS1035Label(strings.ToLower(raw.GetKind()))) > 0 {
		return fmt.Errorf("there is no such kind in %.80q: check the spelling of both", raw.GetAPIVersion())
	}
	return nil
}
