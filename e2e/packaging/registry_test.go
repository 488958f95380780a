package packaging

import (
	"io"
	"log"
	"net/http/httptest"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// startRegistry serves a registry on loopback, and returns its host and an empty base image in it.
func startRegistry(t *testing.T) (host, base string) {
	t.Helper()
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	host = server.Listener.Addr().String()
	base = host + "/empty:latest"

	var index v1.ImageIndex = empty.Index
	for _, arch := range []string{"amd64", "arm64"} {
		image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: arch, RootFS: v1.RootFS{Type: "layers"}})
		check(t, err)
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: arch}}})
	}
	reference, err := name.ParseReference(base)
	check(t, err)
	check(t, remote.WriteIndex(reference, index))
	return host, base
}

func pull(t *testing.T, image, platform string) v1.Image {
	t.Helper()
	reference, err := name.ParseReference(image)
	check(t, err)
	wanted, err := v1.ParsePlatform(platform)
	check(t, err)
	pulled, err := remote.Image(reference, remote.WithPlatform(*wanted))
	check(t, err)
	return pulled
}
