package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// A podSource stands in front of the API server, and answers the watch of all
// pods itself, in the same wire format. Everything else passes through.
type podSource struct {
	*httptest.Server
	kubeconfig string

	world   *world
	encoder runtime.Encoder
	changes chan change
	version int
}

type change struct {
	kind watch.EventType
	pod  *corev1.Pod
}

func newPodSource(w *world) (*podSource, error) {
	config, err := clientcmd.BuildConfigFromFlags("", w.OperatorKubeconfig)
	if err != nil {
		return nil, err
	}
	target, err := url.Parse(config.Host)
	if err != nil {
		return nil, err
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.FlushInterval = -1
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	if proxy.Transport, err = rest.TransportFor(config); err != nil {
		return nil, err
	}
	s := &podSource{
		kubeconfig: filepath.Join(w.Dir, "pod-source.kubeconfig"), world: w, changes: make(chan change, 4096),
		encoder: protobuf.NewSerializer(scheme.Scheme, scheme.Scheme),
	}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/v1/pods" && r.URL.Query().Has("watch") {
			s.stream(w, r)
		} else {
			proxy.ServeHTTP(w, r)
		}
	}))
	return s, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"": {Server: s.URL}}, Contexts: map[string]*clientcmdapi.Context{"source": {}}, CurrentContext: "source",
	}, s.kubeconfig)
}

func (s *podSource) send(ctx context.Context, kind watch.EventType, pod *corev1.Pod) error {
	select {
	case s.changes <- change{kind, pod}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// stream serves one watch at a time, which is all that one operator opens.
func (s *podSource) stream(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", runtime.ContentTypeProtobuf+";stream=watch")
	out := bufio.NewWriterSize(w, 64<<10)
	if r.URL.Query().Get("sendInitialEvents") == "true" {
		for i := range s.world.pods {
			pod := s.world.workloadPod(i, i%s.world.busyNodes())
			pod.UID = uid("pod", i)
			s.write(out, change{watch.Added, pod})
		}
		s.write(out, change{watch.Bookmark, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{metav1.InitialEventsAnnotationKey: "true"}}}})
	}
	for out.Flush() == nil && http.NewResponseController(w).Flush() == nil {
		select {
		case c := <-s.changes:
			s.write(out, c)
		case <-r.Context().Done():
			return
		}
	}
}

// write leaves errors to the next flush; a pod always encodes.
func (s *podSource) write(out io.Writer, c change) {
	s.version++
	c.pod.TypeMeta, c.pod.ResourceVersion = metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, strconv.Itoa(s.version)
	c.pod.Status.Phase = corev1.PodRunning
	raw, _ := runtime.Encode(s.encoder, c.pod)
	frame, _ := (&metav1.WatchEvent{Type: string(c.kind), Object: runtime.RawExtension{Raw: raw}}).Marshal()
	_, _ = out.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(frame))), frame...))
}
