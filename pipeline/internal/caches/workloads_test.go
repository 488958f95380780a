package caches

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/yaml"
)

func wantSlim[T any, PT interface {
	*T
	Size() int
}](t *testing.T, slim func(PT) PT, fields string) {
	t.Helper()
	text := strings.NewReplacer("TEMPLATE", "template: {spec: {containers: [{name: app, args: [BIG]}]}}").
		Replace("{metadata: {name: a, annotations: {a: BIG}, managedFields: [{manager: BIG}]}, " + fields + "}")
	whole := PT(new(T))
	if err := yaml.UnmarshalStrict([]byte(strings.ReplaceAll(text, "BIG", strings.Repeat("x", 1000))), whole); err != nil {
		t.Fatal(err)
	}
	kept := slim(whole)
	if once := *kept; kept.Size() > 500 || !equality.Semantic.DeepEqual(&once, (*T)(slim(kept))) {
		t.Errorf("of a %T, %d bytes are kept, or a second pass changes them", whole, kept.Size())
	}
}

func TestTheCachesKeepNothingLargeThatIsNotRead(t *testing.T) {
	wantSlim(t, slimPodTemplate, "TEMPLATE")
	wantSlim(t, slimDeployment, "spec: {TEMPLATE}, status: {conditions: [{message: BIG}]}")
	wantSlim(t, slimReplicaSet, "spec: {TEMPLATE}")
	wantSlim(t, slimStatefulSet, "spec: {TEMPLATE, volumeClaimTemplates: [{metadata: {annotations: {a: BIG}}}]}")
	wantSlim(t, slimDaemonSet, "spec: {TEMPLATE}")
	wantSlim(t, slimReplicationController, "spec: {TEMPLATE}")
	wantSlim(t, slimJob, "spec: {TEMPLATE}, status: {completedIndexes: BIG}")
	wantSlim(t, slimClaim, "status: {conditions: [{message: BIG}]}")
	wantSlim(t, slimClaimTemplate, "spec: {metadata: {annotations: {a: BIG}}}")
}
