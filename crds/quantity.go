package crds

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Quantity is an amount of a resource, such as 4, 500m or 16Gi.
// ---
// It stays text because the schema admits strings that resource.Quantity cannot
// decode, and one of those would fail the list of every buffer in the cluster.
//
// +kubebuilder:validation:Type=""
// +kubebuilder:validation:XIntOrString
// +kubebuilder:validation:Pattern=`^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$`
type Quantity string

const maxQuantityLength = 64

// Parsing takes time and memory in proportion to the exponent's value.
var longExponent = regexp.MustCompile(`[eE][+-]?0*[1-9][0-9]{2}`)

// UnmarshalJSON accepts a string or a number.
func (q *Quantity) UnmarshalJSON(data []byte) error {
	if len(data) > 0 && data[0] == '"' {
		return json.Unmarshal(data, (*string)(q))
	}
	*q = Quantity(data)
	return nil
}

// Parse returns the quantity, which must not be negative. Spaces around it are ignored.
func (q Quantity) Parse() (resource.Quantity, error) {
	text := strings.TrimSpace(string(q))
	if len(text) > maxQuantityLength || longExponent.MatchString(text) {
		return resource.Quantity{}, errors.New("is out of range: use at most 64 characters and an exponent below 100")
	}
	parsed, err := resource.ParseQuantity(text)
	if err != nil {
		return resource.Quantity{}, errors.New("is not a quantity: write it like 4, 500m or 16Gi")
	}
	if parsed.Sign() < 0 {
		return resource.Quantity{}, errors.New("is negative: use zero or more")
	}
	return parsed, nil
}
