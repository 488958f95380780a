package installation

import (
	"context"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/headroom-operator/headroom/operator/internal/leader"
)

// Leader names the process that holds Headroom's lease, or is "". It looks in all namespaces if it may.
func Leader(ctx context.Context, kube kubernetes.Interface, namespace string, now time.Time) (string, error) {
	named := metav1.ListOptions{FieldSelector: "metadata.name=" + leader.LeaseName}
	list, err := kube.CoordinationV1().Leases("").List(ctx, named)
	if apierrors.IsForbidden(err) {
		var lease *coordinationv1.Lease
		if lease, err = kube.CoordinationV1().Leases(namespace).Get(ctx, leader.LeaseName, metav1.GetOptions{}); apierrors.IsNotFound(err) {
			return "", nil
		} else if err == nil {
			list = &coordinationv1.LeaseList{Items: []coordinationv1.Lease{*lease}}
		}
	}
	if err != nil {
		return "", fmt.Errorf("read the operator's lease: %w", err)
	}
	for _, lease := range list.Items {
		holder, lasts := ptr.Deref(lease.Spec.HolderIdentity, ""), time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0))*time.Second
		if holder != "" && lease.Spec.RenewTime != nil && now.Before(lease.Spec.RenewTime.Add(lasts)) {
			return fmt.Sprintf("%s holds the lease %s/%s", holder, lease.Namespace, lease.Name), nil
		}
	}
	return "", nil
}
