# KO_DEFAULTBASEIMAGE replaces the base. The binary needs only CA certificates from it.
defaultBaseImage: gcr.io/distroless/static-debian12:nonroot
defaultPlatforms: [linux/amd64, linux/arm64]
builds:
  - id: headroom
    main: ./operator/cmd/headroom
    env: [CGO_ENABLED=0]
    ldflags:
      - -s -w
      - -X github.com/headroom-operator/headroom/operator/internal/version.Version={{ index .Env "VERSION" }}
