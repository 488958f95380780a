package translate

import "testing"

func TestClaimsLeftFromEarlierReplicasNeedNoQuota(t *testing.T) {
	r := newRig(t)
	put(r, r.Caches.StatefulSets, "db", `spec: {replicas: 1, selector: {matchLabels: {app: db}}, template: {spec: {`+requesting("cpu: 1")+`}},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: 1Gi}}}}]}`)
	for _, name := range []string{"data-db-0", "data-db-1", "data-db-2"} {
		put(r, r.Caches.Claims, name, "spec: {}")
	}
	put(r, r.Caches.Quotas, "q", "spec: {hard: {requests.storage: 4Gi}}, status: {used: {requests.storage: 3Gi}}")
	r.buffer("a", "replicas: 10, scalableRef: {apiGroup: apps, kind: StatefulSet, name: db}")
	r.want("a", 3, "ResourceQuota q on requests.storage")
}

func TestTheOldAnnotationNamesTheClassOfAClaimTemplate(t *testing.T) {
	r := newRig(t)
	put(r, r.Caches.StatefulSets, "db", `spec: {template: {spec: {`+requesting("cpu: 1")+`}}, volumeClaimTemplates: [
  {metadata: {name: data, annotations: {volume.beta.kubernetes.io/storage-class: fast}}, spec: {resources: {requests: {storage: 1Gi}}}}]}`)
	put(r, r.Caches.Quotas, "q", "spec: {hard: {fast.storageclass.storage.k8s.io/requests.storage: 4Gi}}")
	r.buffer("a", "replicas: 10, scalableRef: {apiGroup: apps, kind: StatefulSet, name: db}")
	r.want("a", 4, "ResourceQuota q on fast.storageclass")
}
