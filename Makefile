MODULE  := github.com/headroom-operator/headroom
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LDFLAGS := -X $(MODULE)/operator/internal/version.Version=$(VERSION)

# The race detector needs cgo; nothing else does.
export CGO_ENABLED := 0
GO := go
ifdef RACE
GO := CGO_ENABLED=1 GOFLAGS="$(GOFLAGS) -race" go
# Such a program would sleep for a second as it exits, and the tests run hundreds of commands and operators.
export GORACE ?= atexit_sleep_ms=0
endif

# $(call tool,NAME) is shell text for the path of a pinned tool, fetched on first use.
tool = "$$(go -C $(CURDIR)/e2e run ./cmd/tool $(1))"
HELM_CHART := operator/deploy/chart
LAB_TOOLS := helm etcd kube-apiserver kube-scheduler kube-controller-manager kubectl cluster-api karpenter

.DEFAULT_GOAL := help
.PHONY: help build demo test test-unit test-interface record-release test-lab test-e2e test-long lint generate check-generated tools clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/headroom
	$(GO) build -ldflags '$(LDFLAGS)' -o bin/headroom ./operator/cmd/headroom

demo: build ## Time a burst of pods without a buffer and with one; AUTOSCALER=karpenter uses Karpenter, KEEP=1 leaves the lab up
	go -C e2e build -o ../bin/demo ./cmd/demo
	@exec bin/demo $(if $(filter-out 0,$(KEEP)),-keep) $(if $(AUTOSCALER),-autoscaler '$(AUTOSCALER)')

test: test-unit test-interface test-lab test-e2e test-soak ## Run every test; RACE=1 adds the race detector

test-unit: ## Run the operator's unit tests
	$(GO) test ./...

test-interface: build ## Check the Go API, commands, flags and names against the releases
	$(GO) -C e2e test -count=1 ./release

record-release: build tools ## Write the baselines of a release that was added to e2e/release/release.go
	go -C e2e test -count=1 ./release -run BaselinesAreTrue -record
	go -C e2e test -count=1 ./suite -run UpgradeFromARelease -record

# Most of the time of these tests goes to the control plane, which inherits GOGC.
test-lab test-e2e test-long: export GOGC ?= 400

test-lab: build tools ## Run the tests of the lab itself, and of the tutorial
	$(GO) -C e2e test -count=1 -parallel=8 $$(go -C e2e list ./... | grep -v -e /release -e /suite -e /soak)

# Tests that run alone mostly wait, so the suite is dealt out to several labs. A given cluster is one lab.
LABS ?= $(if $(RUN)$(HEADROOM_E2E_KUBECONFIG),1,2)
test-e2e: build tools ## Run the end-to-end suite on LABS=2 labs at once; RUN=REGEXP picks tests
ifeq ($(LABS),1)
	cd e2e/suite && $(GO) test -count=1 -timeout=40m $(if $(RUN),-v -run '$(RUN)')
else
	$(GO) -C e2e test -c -o ../bin/suite.test ./suite
	cd e2e/suite && tests=$$(../../bin/suite.test -test.list '$(or $(RUN),.)') && printf '%s\n' "$$tests" | \
	  awk '{ names[NR % $(LABS)] = names[NR % $(LABS)] "|" $$0 } END { for (i in names) print "-test.run=^(" substr(names[i], 2) ")$$" }' | \
	  xargs -n 1 -P $(LABS) ../../bin/suite.test -test.timeout=40m -test.parallel=4
endif

test-long: build tools ## Put CASES=1000 random clusters to the real scheduler, from SEED=1 on
	cd e2e/suite && $(GO) test -count=1 -timeout=0 -v -run TheSchedulerAgrees -args -cases=$(or $(CASES),1000) -seed=$(or $(SEED),1)

.PHONY: simulate
simulate: ## Run CASES=10000 random histories of faulty machines, from SEED=1 on
	$(GO) test -count=1 -timeout=2h $(if $(filter 1,$(CASES)),-v) -run RandomHistories ./providers/clusterapi -histories=$(or $(CASES),10000) -seed=$(or $(SEED),1)

.PHONY: sizing
sizing: ## Score automatic sizing on generated demand, and on each *.csv.gz in the folder TRACES
	TRACES='$(abspath $(TRACES))' $(GO) test -run '^$$' -bench . -benchtime=1x ./pipeline/internal/replay

.PHONY: fuzz
FUZZTIME ?= 30s
fuzz: ## Run each fuzz test for FUZZTIME=30s; RUN=REGEXP picks some, by folder or name
	@grep -r -o --include='*_test.go' '^func Fuzz[A-Za-z0-9]*' crds observability operator pipeline providers | sed 's|/[^/]*:func | |' | sort | grep -E '$(or $(RUN),.)' | \
	while read -r folder name; do echo "$$folder $$name"; $(GO) test -run '^$$' -fuzz "^$$name\$$" -fuzztime '$(FUZZTIME)' "./$$folder" || exit; done

# Each case that reports its peak memory needs a process of its own.
LIMIT_CASES := manifest/export-100 manifest/export-1000 manifest/export-30MB manifest/densest-object manifest/aliases manifest/numbers-30MB \
  trace/rows-100k trace/rows-1M trace/gzip-bomb
.PHONY: bench-limits
bench-limits: ## Measure the time and memory that large input takes, with no cluster
	@$(GO) test -run '^$$' -bench Limits -benchtime=3x ./pipeline/internal/translate
	@for case in $(LIMIT_CASES); do $(GO) test -run '^$$' -bench "Limits/^$${case#*/}\$$" -benchtime=1x "./operator/internal/$${case%/*}" | grep '^Benchmark' || exit; done

.PHONY: bench
bench: build tools ## Measure speed and memory beside a release, Karpenter, and Cluster Autoscaler if CA_BIN is set; ONLY=REGEXP picks scenes, ARGS adds flags
	go -C e2e build -o ../bin/bench ./cmd/bench
	@exec bin/bench -only '$(ONLY)' $(if $(CHART),-chart '$(CHART)') $(ARGS)

.PHONY: test-soak soak
test-soak soak: export GOGC ?= 400
test-soak: build tools ## Run a short storm of faults
	cd e2e/soak && $(GO) test -count=1 -timeout=30m

soak: build tools ## Run the whole storm of faults, to KILLS=1000 kills; SEED=N gives another
	cd e2e/soak && $(GO) test -count=1 -timeout=0 -v -run OutlastsAStorm -kills=$(or $(KILLS),1000) -seed=$(or $(SEED),1)

.PHONY: image dist dev e2e-kind test-packages
IMAGE_PLATFORMS ?= linux/amd64,linux/arm64
# The manifests name no user, and runAsNonRoot needs a number, whatever the base image has.
IMAGE_USER := 65532:65532
image: ## Build the image, push it to KO_DOCKER_REPO and print its reference
	@[ -n "$$KO_DOCKER_REPO" ] || { echo "Set KO_DOCKER_REPO to where the image goes, such as registry.example.com/headroom." >&2; exit 1; }
	@VERSION='$(VERSION)' $(call tool,ko) build --bare --image-user '$(IMAGE_USER)' --tags '$(VERSION)' --platform '$(IMAGE_PLATFORMS)' ./operator/cmd/headroom

DIST_PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST ?= dist
dist: ## Write an archive for each of DIST_PLATFORMS, the chart and their checksums to dist/
	mkdir -p '$(DIST)' && rm -f '$(DIST)'/headroom*gz
	stage=$$(mktemp -d) && trap 'rm -rf "$$stage"' EXIT && cp LICENSE "$$stage" && ln -s headroom "$$stage/kubectl-headroom" && \
	for platform in $(DIST_PLATFORMS); do os=$${platform%/*} arch=$${platform#*/}; \
	  GOOS=$$os GOARCH=$$arch go build -trimpath -ldflags '-s -w $(LDFLAGS)' -o "$$stage/headroom" ./operator/cmd/headroom && \
	  tar -czf '$(DIST)/headroom_$(VERSION)'_$${os}_$$arch.tar.gz -C "$$stage" headroom kubectl-headroom LICENSE || exit; \
	done
	$(call tool,helm) package $(HELM_CHART) --app-version '$(VERSION)' --destination '$(DIST)'
	cd '$(DIST)' && $$(command -v sha256sum || echo shasum -a 256) headroom*gz > checksums.txt

dev: ## Rebuild and redeploy to the current context on every save; PROFILE=jaeger adds a Jaeger
	@command -v skaffold > /dev/null || { echo "make dev needs skaffold on the PATH." >&2; exit 1; }
	skaffold dev --port-forward $(if $(PROFILE),--profile '$(PROFILE)')

e2e-kind: ## Run the end-to-end suite on kind, with Headroom deployed from its image; needs Docker
	@e2e/kind/run

test-packages: tools ## Check the image, the archives, go install and, if SKAFFOLD_BIN is set, skaffold.yaml
	cd e2e/packaging && go test -count=1 -timeout=2h -v -run '$(RUN)' -args -packages

lint: ## Run go vet and golangci-lint on both modules
	go vet ./...
	go -C e2e vet ./...
	$(call tool,golangci-lint) run
	cd e2e && $(call tool,golangci-lint) run

generate: ## Regenerate the deep-copy functions, the CRD and the kustomize base
	$(call tool,controller-gen) object paths=./crds/...
	crd=$$($(call tool,controller-gen) crd paths=./crds/... output:crd:stdout) && printf '%s\n' "$$crd" > crds/capacitybuffers.yaml
	cp crds/capacitybuffers.yaml $(HELM_CHART)/files/
	@$(MAKE) --no-print-directory base

# Each part is TEMPLATE, or TEMPLATE:FILE. Blank lines are dropped because Helm's versions differ in them.
BASE_PARTS := rbac aggregated-roles priorityclass policy deployment evictions:evictions/rbac management:management/rbac policy:management/policy
.PHONY: base
base:
	helm=$(call tool,helm) && for part in $(BASE_PARTS); do \
	  text=$$("$$helm" template headroom $(HELM_CHART) --namespace headroom-system --set image=headroom,evictions=true,clusterAPI.managementRole=true --show-only templates/$${part%:*}.yaml) && \
	  printf '%s\n' '# Written by `make generate` from the chart. DO NOT EDIT.' "$$text" | grep -v -e '^$$' -e '^# Source: ' > operator/deploy/$${part#*:}.yaml || exit; \
	done

check-generated: ## Fail if `make generate` or `go mod tidy` would change a file
	@sums() { find crds operator/deploy -type f | sort | xargs cksum; }; before=$$(sums); \
	$(MAKE) --no-print-directory generate && \
	{ [ "$$before" = "$$(sums)" ] || { echo "Generated files were out of date: commit what 'make generate' wrote." >&2; exit 1; }; }
	go mod tidy -diff
	go -C e2e mod tidy -diff

# Tests would fetch these themselves, but inside their time limit.
tools: ## Fetch or build the lab's programs
	@go -C e2e run ./cmd/tool $(LAB_TOOLS) > /dev/null

clean: ## Remove what the build wrote
	rm -rf bin
