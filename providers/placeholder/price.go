package placeholder

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers/informer"
)

const labelNodePool = "karpenter.sh/nodepool"

var nodePools = schema.GroupVersionResource{Group: "karpenter.sh", Version: "v1", Resource: "nodepools"}

// nodePool is all that is kept of a NodePool.
type nodePool struct {
	metav1.ObjectMeta
	price string
}

func (p *provider) watchNodePools() *informer.Informer[nodePool] {
	pools := informer.New("nodepools.karpenter.sh", p.config.Dynamic.Resource(nodePools), func(u *unstructured.Unstructured) *nodePool {
		return &nodePool{metav1.ObjectMeta{Name: u.GetName(), ResourceVersion: u.GetResourceVersion()}, u.GetAnnotations()[crds.AnnotationHourlyPrice]}
	})
	pools.OnChange(func(before, after *nodePool) {
		if before == nil || after == nil || before.price != after.price {
			p.replan()
		}
	})
	return pools
}

// ownPrice returns the text of a node's price. Some clouds can set only labels on new nodes.
func ownPrice(node *corev1.Node) string {
	return cmp.Or(node.Annotations[crds.AnnotationHourlyPrice], node.Labels[crds.AnnotationHourlyPrice])
}

// priceNodes finds the price of each node that has a placeholder: its own, or else its NodePool's.
func (s *survey) priceNodes() {
	var needsPools bool
	for _, h := range s.buffers {
		for _, node := range h.nodes {
			needsPools = needsPools || s.config.Dynamic != nil && ownPrice(node) == "" && node.Labels[labelNodePool] != ""
		}
	}
	pools, filling := s.nodePools.get(needsPools)
	s.prices, s.pricesFilling = map[string]float64{}, filling
	for _, h := range s.buffers {
		for _, node := range h.nodes {
			text, owner := ownPrice(node), "the node "+node.Name
			if name := node.Labels[labelNodePool]; text == "" && pools != nil {
				if pool := pools.Get("", name); pool != nil {
					text, owner = pool.price, "the NodePool "+name
				}
			}
			if price, ok := crds.ParsePrice(text); ok {
				s.prices[node.Name] = price
			} else if strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")) != "" && (h.unpriced == "" || owner < h.unpriced) {
				h.unpriced = owner
			}
		}
	}
}
