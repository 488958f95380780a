package clusterapi

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Scope is one --node-group-auto-discovery. Its terms must all hold; of several scopes, one must.
type Scope struct {
	namespace, cluster string
	labels             labels.Set
}

// ParseScope reads clusterapi:namespace=a,clusterName=b,key=value.
func ParseScope(text string) (Scope, error) {
	scope := Scope{labels: labels.Set{}}
	kind, terms, _ := strings.Cut(text, ":")
	if !strings.EqualFold(strings.TrimSpace(kind), "clusterapi") {
		return scope, fmt.Errorf("%q must start with clusterapi:, as in clusterapi:namespace=a,clusterName=b", text)
	}
	for _, term := range commaList(terms) {
		key, value, found := strings.Cut(term, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		switch lower := strings.ToLower(key); {
		case lower == "namespace" && len(validation.IsDNS1123Label(value)) == 0:
			scope.namespace = value
		case lower == "clustername" && value != "":
			scope.cluster = value
		case found && lower != "namespace" && lower != "clustername" && validLabel(key, value):
			scope.labels[key] = value
		default:
			return scope, fmt.Errorf("%q in %q is not namespace=NAME, clusterName=NAME or LABEL=VALUE", term, text)
		}
	}
	return scope, nil
}

func (s Scope) hasCluster(id clusterID) bool {
	return (s.namespace == "" || s.namespace == id.namespace) && (s.cluster == "" || s.cluster == id.name)
}

type scopes []Scope

func (all scopes) hasCluster(id clusterID) bool {
	return len(all) == 0 || slices.ContainsFunc(all, func(s Scope) bool { return s.hasCluster(id) })
}

// hasGroup asks for the labels on the group alone, not on its MachineSets.
func (all scopes) hasGroup(o *scalable) bool {
	return len(all) == 0 || slices.ContainsFunc(all, func(s Scope) bool {
		return s.hasCluster(o.cluster) && labels.SelectorFromValidatedSet(s.labels).Matches(labels.Set(o.Labels))
	})
}

// namespaces returns what to watch, so that a Role is enough where every scope names one.
func (all scopes) namespaces() []string {
	var names []string
	for _, s := range all {
		names = append(names, s.namespace)
	}
	if len(names) == 0 || slices.Contains(names, metav1.NamespaceAll) {
		return []string{metav1.NamespaceAll}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Namespaces returns where the provider needs its rights; "" stands for everywhere.
func (c *Config) Namespaces() []string { return scopes(c.Scopes).namespaces() }
