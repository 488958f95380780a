version: "2"

run:
  relative-path-mode: cfg

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - loggercheck
    - misspell
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  exclusions:
    presets:
      - std-error-handling
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,testing.TB"
        - name: error-naming
        - name: error-return
        - name: error-strings
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-naming
    # One rule for each top-level folder: what it may import of ours. In lax
    # mode the longest matching prefix wins, and anything unlisted is allowed.
    depguard:
      rules:
        everywhere:
          list-mode: lax
          deny:
            - pkg: sigs.k8s.io/controller-runtime
              desc: Headroom uses client-go's informers and workqueues directly
            - pkg: k8s.io/kubernetes
              desc: it cannot be imported without replace directives; see k8s.io/component-helpers
        crds:
          list-mode: lax
          files: ["${config-path}/crds/**"]
          allow:
            - github.com/headroom-operator/headroom/crds
          deny:
            - pkg: github.com/headroom-operator/headroom
              desc: crds imports nothing of ours
        observability:
          list-mode: lax
          files: ["${config-path}/observability/**"]
          allow:
            - github.com/headroom-operator/headroom/observability
          deny:
            - pkg: github.com/headroom-operator/headroom
              desc: observability imports nothing of ours
        providers:
          list-mode: lax
          files: ["${config-path}/providers/**"]
          allow:
            - github.com/headroom-operator/headroom/crds
            - github.com/headroom-operator/headroom/observability
            - github.com/headroom-operator/headroom/providers
          deny:
            - pkg: github.com/headroom-operator/headroom
              desc: providers imports only crds and observability
        pipeline:
          list-mode: lax
          files: ["${config-path}/pipeline/**"]
          deny:
            - pkg: github.com/headroom-operator/headroom/operator
              desc: operator wires the pipeline up, not the other way round
            - pkg: github.com/headroom-operator/headroom/providers/clusterapi
              desc: the pipeline knows providers only by their interface
            - pkg: github.com/headroom-operator/headroom/providers/injection
              desc: the pipeline knows providers only by their interface
            - pkg: github.com/headroom-operator/headroom/providers/placeholder
              desc: the pipeline knows providers only by their interface
        e2e:
          list-mode: lax
          files: ["${config-path}/e2e/**"]
          allow:
            - github.com/headroom-operator/headroom/crds
            - github.com/headroom-operator/headroom/e2e
          deny:
            - pkg: github.com/headroom-operator/headroom
              desc: e2e tests the built binary, and imports only crds

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/headroom-operator/headroom

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
