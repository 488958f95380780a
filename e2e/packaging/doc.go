// Package packaging checks what users install: the image, the archives, `go install`
// and skaffold.yaml. They compile Headroom afresh, so only `make test-packages` runs them.
package packaging
