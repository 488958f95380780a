package clusterapi

import (
	"slices"
	"strings"
	"testing"

	"github.com/headroom-operator/headroom/providers/fit"
)

func TestAMachineIsLinkedOnlyToItsOwnNode(t *testing.T) {
	nodes := fit.NewCluster()
	nodes.SetNode(readyNode("a", "cloud://zone-a/1", "4"))
	nodes.SetNode(readyNode("b", "cloud://zone-b/1", "4"))
	annotated := readyNode("c", "", "4")
	annotated.Annotations = map[string]string{defaultKeys.machine: "ns/forked"}
	nodes.SetNode(annotated)
	for _, test := range []struct{ name, providerID, nodeRef, want string }{
		{"by the whole provider ID", "cloud://zone-b/1", "", "b"},
		{"not by its last segment", "cloud://zone-c/1", "", ""},
		{"not by a name that another cluster has too", "cloud://elsewhere/7", "a", ""},
		{"by name, without an ID", "", "a", "a"},
		{"forked", "", "", "c"},
		{"not to another machine's", "", "c", ""},
	} {
		m := &machine{providerID: test.providerID, nodeName: test.nodeRef}
		m.Namespace, m.Name = "ns", test.name
		nodes.Read(func(view fit.View) {
			var got string
			if node, _ := (&linker{view: view, keys: defaultKeys}).link(m); node != nil {
				got = node.Object().Name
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
		p, seen := &provider{proven: map[clusterID]bool{}}, map[clusterID]*evidence{}
		if test.scope != "" {
			p.config.Scopes = []Scope{must(ParseScope("clusterapi:" + test.scope))}
		}
		for cluster, e := range test.seen {
			seen[clusterID{"ns", cluster}] = &e
		}
		ours, err := p.ourClusters(seen)
		var got string
		for id := range ours {
			got += id.name
		}
		if got != test.want || (err != nil) != (got == "") {
			t.Errorf("%s: got %q (%v), want %q", name, got, err, test.want)
		}
	}
}

func TestEveryNamespaceOfTheScopesIsWatched(t *testing.T) {
	all := scopes{must(ParseScope(" ClusterAPI: namespace = b , clusterName=x")), must(ParseScope("clusterapi:namespace=a"))}
	if got := all.namespaces(); !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("watching %q", got)
	}
	if got := append(all, must(ParseScope("clusterapi:tier=web"))).namespaces(); !slices.Equal(got, []string{""}) {
		t.Errorf("watching %q, want all namespaces", got)
	}
	for _, text := range []string{"", "asg:tag=x", "clusterapi:namespace=", "clusterapi:clusterName", "clusterapi:tier"} {
		if _, err := ParseScope(text); err == nil || !strings.Contains(err.Error(), "clusterName=") {
			t.Errorf("%q gave %v, want an error with the right form", text, err)
		}
	}
}

func TestADiscoveryLabelOnADeploymentAloneKeepsItsNodes(t *testing.T) {
	deployment, set := optedIn("md"), optedIn("ms")
	deployment.SetKind(kindDeployment)
	deployment.SetLabels(map[string]string{"scaled": "yes"})
	set.Object["metadata"].(map[string]any)["ownerReferences"] = []any{map[string]any{"kind": kindDeployment, "uid": "md"}}
	w := newWorld(t, deployment, set, optedIn("unlabelled"))
	w.config.Scopes = []Scope{must(ParseScope("clusterapi:scaled=yes"))}
	w.addMachine("ms", "m", "4")
	w.refresh()

	groups := w.plan().Supply().Groups
	if len(groups) != 1 || groups[0].ID != "MachineDeployment/ns/md" || !slices.Equal(groups[0].Nodes, []string{"m"}) {
		t.Errorf("got %+v, want the deployment alone, with its node", groups)
	}
}
