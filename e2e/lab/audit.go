package lab

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"time"
)

// OperatorUser is who the operator is to the API server.
const OperatorUser = "system:serviceaccount:" + OperatorNamespace + ":" + operatorServiceAccount

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- {level: Metadata, users: ["` + OperatorUser + `"]}
`

// A Request is a call by the operator, as the API server recorded it.
type Request struct {
	Received time.Time `json:"requestReceivedTimestamp"`
	Verb     string    `json:"verb"`
	URI      string    `json:"requestURI"`
	// Object is empty for discovery and other requests that name no resource.
	Object struct {
		APIGroup, APIVersion, Resource, Subresource, Namespace, Name string
	} `json:"objectRef"`
	Response struct{ Code int } `json:"responseStatus"`
}

// IsWrite reports whether the request tried to change something.
func (r Request) IsWrite() bool {
	return r.Verb != "get" && r.Verb != "list" && r.Verb != "watch"
}

// OperatorRequests returns the requests of every operator since a time. One is
// logged just after its reply is sent, so wait for a request that you expect.
func (c *Cluster) OperatorRequests(since time.Time) ([]Request, error) {
	if c.apiServer == nil {
		return nil, errNotOurs
	}
	log, err := os.ReadFile(c.auditLog)
	if err != nil {
		return nil, err
	}
	var requests []Request
	for line := range bytes.Lines(log) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // still being written
		}
		var event struct {
			Request
			Stage string
		}
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("parse %s: %w", c.auditLog, err)
		}
		// A watch is logged twice; it counts when it starts.
		watchEnded := event.Verb == "watch" && event.Stage == "ResponseComplete"
		if !watchEnded && !event.Received.Before(since) {
			requests = append(requests, event.Request)
		}
	}
	return requests, nil
}
