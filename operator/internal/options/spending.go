package options

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/headroom-operator/headroom/crds"
	"github.com/headroom-operator/headroom/providers/fit"
)

// spending is the flags that say what is bought, and for whom.
type spending struct {
	expander, buyForPods, maxHourlyCost string
	balance                             bool
	priorityClasses                     []string
}

func (s *spending) addFlags(f *pflag.FlagSet) {
	f.StringVar(&s.expander, "expander", "priority,price,least-waste", "How to choose among node groups; each of these settles the ties of those before it")
	f.BoolVar(&s.balance, "balance-similar-node-groups", true, "Share a purchase among similar node groups that the expanders cannot tell apart")
	f.StringVar(&s.maxHourlyCost, "max-hourly-cost", "", "Cap on the summed hourly price of the machines that Headroom has added; groups without a price are then not bought from")
	f.StringVar(&s.buyForPods, "buy-for-pods", string(fit.ForBufferedPods), "Which unschedulable pods to buy machines for: buffered (on the groups that buffers use), all or none")
	f.StringArrayVar(&s.priorityClasses, "buffer-priority-classes", nil, "PriorityClasses, with commas between them, that put a buffer before others when room or budget is short")
}

func (s *spending) policy() (fit.Policy, error) {
	p := fit.Policy{Balance: s.balance, BuyForPods: fit.BuyForPods(fold(s.buyForPods))}
	for name := range strings.SplitSeq(s.expander, ",") {
		expander := fit.Expander(fold(name))
		if !slices.Contains([]fit.Expander{fit.ByPriority, fit.ByPrice, fit.ByLeastWaste}, expander) || slices.Contains(p.Expanders, expander) {
			return p, fmt.Errorf("--expander is %.100q: give some of priority, price and least-waste, each once, with commas between them", s.expander)
		}
		p.Expanders = append(p.Expanders, expander)
	}
	if !slices.Contains([]fit.BuyForPods{fit.ForBufferedPods, fit.ForAllPods, fit.ForNoPods}, p.BuyForPods) {
		return p, fmt.Errorf("--buy-for-pods is %.100q: give buffered, all or none", s.buyForPods)
	}
	if text := fold(s.maxHourlyCost); text != "" {
		cost, ok := crds.ParsePrice(text)
		if !ok {
			return p, fmt.Errorf("--max-hourly-cost is %.100q: give a plain number such as 12.50, or leave it out for no cap", s.maxHourlyCost)
		}
		p.MaxHourlyCost = &cost
	}
	return p, nil
}

// PriorityClasses returns --buffer-priority-classes.
func (b *Behaviour) PriorityClasses() (names []string, err error) {
	for _, value := range b.spending.priorityClasses {
		for name := range strings.SplitSeq(value, ",") {
			if name = fold(name); name != "" && len(validation.IsDNS1123Subdomain(name)) > 0 {
				return nil, fmt.Errorf("--buffer-priority-classes is %.100q: give the names of PriorityClasses, with commas between them", value)
			} else if name != "" {
				names = append(names, name)
			}
		}
	}
	return names, nil
}
