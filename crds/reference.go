package crds

import "strings"

// Tidy returns the reference without stray spaces, and with its group as discovery
// spells it. People write apps/v1 there, and other implementations want "core".
func (r ScalableRef) Tidy() ScalableRef {
	group, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(r.APIGroup)), "/")
	if group == "core" || group == "v1" {
		group = ""
	}
	return ScalableRef{APIGroup: group, Kind: strings.TrimSpace(r.Kind), Name: strings.TrimSpace(r.Name)}
}
