package lab

import (
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// credentials are made afresh for each lab. One certificate serves all of its
// servers, since they are all on 127.0.0.1.
type credentials struct {
	certificate []byte // PEM, followed by its self-signed authority
	adminToken  string
	// client trusts the certificate and is the administrator.
	client *http.Client

	certFile, keyFile, signingKeyFile, tokenFile string
}

func newCredentials(dir string) (credentials, error) {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", []net.IP{net.ParseIP(webhookHost())}, nil)
	if err != nil {
		return credentials{}, err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return credentials{}, err
	}
	c := credentials{
		certificate: certificate,
		adminToken:  rand.Text(),
		// Cluster API's manager looks for these two names.
		certFile:       filepath.Join(dir, "tls.crt"),
		keyFile:        filepath.Join(dir, "tls.key"),
		signingKeyFile: filepath.Join(dir, "service-accounts.key"),
		tokenFile:      filepath.Join(dir, "tokens.csv"),
	}
	c.client, err = rest.HTTPClientFor(&rest.Config{BearerToken: c.adminToken, TLSClientConfig: rest.TLSClientConfig{CAData: certificate}})
	return c, errors.Join(err,
		os.WriteFile(c.certFile, certificate, 0o600),
		os.WriteFile(c.keyFile, key, 0o600),
		os.WriteFile(c.signingKeyFile, signingKey, 0o600),
		os.WriteFile(c.tokenFile, []byte(c.adminToken+",admin,admin,system:masters\n"), 0o600),
	)
}

func (c credentials) servingFlags(port string) []string {
	return []string{"--bind-address=127.0.0.1", "--secure-port=" + port, "--tls-cert-file=" + c.certFile, "--tls-private-key-file=" + c.keyFile}
}

func writeKubeconfig(path string, server *clientcmdapi.Cluster, token string) error {
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"lab": server},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"lab": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"lab": {Cluster: "lab", AuthInfo: "lab"}},
		CurrentContext: "lab",
	}, path)
}
