package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"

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

var podEncoder = protobuf.NewSerializer(scheme.Scheme, scheme.Scheme)

// A podSource stands in front of the API server, and answers the watch of all
// pods itself, in the same wire format. Everything else passes through.
type podSource struct {
	*httptest.Server
	kubeconfig string
	// listed says that a client has been sent the world's pods.
	listed atomic.Bool

	world *world

	mu sync.Mutex
	// changes holds every event since the world's pods, in the order of their resource versions.
	changes [][]byte
	// changed is closed and replaced with each of them.
	changed chan struct{}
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
	proxy.ErrorLog = log.New(io.Discard, "", 0) // Every watch ends in an error when its client stops.
	if proxy.Transport, err = rest.TransportFor(config); err != nil {
		return nil, err
	}
	s := &podSource{kubeconfig: filepath.Join(w.Dir, "pod-source.kubeconfig"), world: w, changed: make(chan struct{})}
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

func (s *podSource) close() {
	s.CloseClientConnections()
	s.Close()
}

// send never waits for a client, so a slow one does not slow the changes.
func (s *podSource) send(kind watch.EventType, pod *corev1.Pod) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changes = append(s.changes, frame(kind, pod, firstVersion+len(s.changes)+1))
	close(s.changed)
	s.changed = make(chan struct{})
}

// takeRoom returns a cause that uses the taken pool's nodes from the given one on.
func (s *podSource) takeRoom(first int) cause {
	return func(_ context.Context, trial int) error {
		pod := s.world.taker(first + trial)
		pod.UID, pod.CreationTimestamp = uid("taker", first+trial), metav1.Now()
		s.send(watch.Added, pod)
		return nil
	}
}

// firstVersion is the resource version of the world's pods. It is above any that the real server reaches.
const firstVersion = 1_000_000_000

func (s *podSource) stream(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", runtime.ContentTypeProtobuf+";stream=watch")
	// Errors are left to the next flush.
	out := bufio.NewWriterSize(w, 64<<10)
	version, _ := strconv.Atoi(r.URL.Query().Get("resourceVersion"))
	sent := max(version-firstVersion, 0)
	if r.URL.Query().Get("sendInitialEvents") == "true" {
		for i, event := range s.world.podFrames {
			if s.world.hasPod(i) {
				_, _ = out.Write(event)
			}
		}
		end := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{metav1.InitialEventsAnnotationKey: "true"}}}
		_, _ = out.Write(frame(watch.Bookmark, end, firstVersion))
		sent = 0
		s.listed.Store(true)
	}
	for {
		s.mu.Lock()
		changes, changed := s.changes[sent:], s.changed
		s.mu.Unlock()
		for _, event := range changes {
			_, _ = out.Write(event)
		}
		if sent += len(changes); out.Flush() != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case <-changed:
		case <-r.Context().Done():
			return
		}
	}
}

func (w *world) encodePods() {
	for i := range w.pods {
		pod := w.workloadPod(i, i%w.busyNodes())
		pod.UID = uid("pod", i)
		w.podFrames = append(w.podFrames, frame(watch.Added, pod, firstVersion))
	}
}

// frame returns a watch event as it goes over the wire. A pod always encodes.
func frame(kind watch.EventType, pod *corev1.Pod, version int) []byte {
	pod.TypeMeta, pod.ResourceVersion = metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, strconv.Itoa(version)
	if pod.Spec.NodeName != "" {
		pod.Status.Phase = corev1.PodRunning
	}
	raw, _ := runtime.Encode(podEncoder, pod)
	event, _ := (&metav1.WatchEvent{Type: string(kind), Object: runtime.RawExtension{Raw: raw}}).Marshal()
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(event))), event...)
}
