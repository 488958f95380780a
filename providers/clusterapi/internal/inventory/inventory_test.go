package inventory

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-operator/headroom/providers/clusterapi/internal/annotations"
	"github.com/headroom-operator/headroom/providers/clusterapi/internal/objects"
	"github.com/headroom-operator/headroom/providers/fit"
)

var keys = annotations.KeysOf("cluster.x-k8s.io")

func node(name, providerID string) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.NodeSpec{ProviderID: providerID}}
}

func scope(t *testing.T, text string) Scope {
	t.Helper()
	s, err := ParseScope(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAMachineIsLinkedOnlyToItsOwnNode(t *testing.T) {
	nodes := fit.NewCluster()
	nodes.SetNode(node("a", "cloud://zone-a/1"))
	nodes.SetNode(node("b", "cloud://zone-b/1"))
	annotated := node("c", "")
	annotated.Annotations = map[string]string{keys.Machine: "ns/forked"}
	nodes.SetNode(annotated)
	for _, test := range []struct{ name, providerID, nodeRef, want string }{
		{"by the whole provider ID", "cloud://zone-b/1", "", "b"},
		{"not by its last segment", "cloud://zone-c/1", "", ""},
		{"not by a name that another cluster has too", "cloud://elsewhere/7", "a", ""},
		{"by name, without an ID", "", "a", "a"},
		{"forked", "", "", "c"},
		{"not to another machine's", "", "c", ""},
	} {
		m := &objects.Machine{MachineFacts: objects.MachineFacts{ProviderID: test.providerID, NodeName: test.nodeRef}}
		m.Namespace, m.Name = "ns", test.name
		nodes.Read(func(view fit.View) {
			var got string
			if l := (&linker{view: view, keys: keys}).find(m); l.node != nil {
				got = l.node.Object().Name
			}
			if got != test.want {
				t.Errorf("%s: linked to %q, want %q", test.name, got, test.want)
			}
		})
	}
}

func TestWhichClusterIsOurs(t *testing.T) {
	here, silent, elsewhere := evidence{sure: true, linked: true}, evidence{}, evidence{unlinked: true}
	for name, test := range map[string]struct {
		seen        map[string]evidence
		scope, want string
	}{
		"the one with our nodes":       {map[string]evidence{"a": here, "b": silent, "c": elsewhere}, "", "a"},
		"the only one":                 {map[string]evidence{"a": silent}, "", "a"},
		"not one that is elsewhere":    {map[string]evidence{"a": elsewhere}, "", ""},
		"not the last one left":        {map[string]evidence{"a": silent, "b": elsewhere}, "", ""},
		"not by node names alone":      {map[string]evidence{"a": {linked: true}, "b": silent}, "", ""},
		"the named one":                {map[string]evidence{"a": silent, "b": silent}, "clusterName=b", "b"},
		"not a named one elsewhere":    {map[string]evidence{"a": here, "b": elsewhere}, "clusterName=b", ""},
		"a namespace names no cluster": {map[string]evidence{"a": silent, "b": silent}, "namespace=ns", ""},
	} {
		b, seen := &Builder{}, map[objects.ClusterID]evidence{}
		if test.scope != "" {
			b.Scopes = Scopes{scope(t, "clusterapi:"+test.scope)}
		}
		for cluster, e := range test.seen {
			seen[objects.ClusterID{Namespace: "ns", Name: cluster}] = e
		}
		ours, err := b.ourClusters(seen)
		var got string
		for id := range ours {
			got += id.Name
		}
		if got != test.want || (err != nil) != (got == "") {
			t.Errorf("%s: got %q (%v), want %q", name, got, err, test.want)
		}
	}
}

func TestEveryNamespaceOfTheScopesIsWatched(t *testing.T) {
	all := Scopes{scope(t, " ClusterAPI: namespace = b , clusterName=x"), scope(t, "clusterapi:namespace=a")}
	if got := all.Namespaces(); !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("watching %q", got)
	}
	if got := append(all, scope(t, "clusterapi:tier=web")).Namespaces(); !slices.Equal(got, []string{""}) {
		t.Errorf("watching %q, want all namespaces", got)
	}
	for _, text := range []string{"", "asg:tag=x", "clusterapi:namespace=", "clusterapi:clusterName", "clusterapi:tier"} {
		if _, err := ParseScope(text); err == nil || !strings.Contains(err.Error(), "clusterName=") {
			t.Errorf("%q gave %v, want an error with the right form", text, err)
		}
	}
}
