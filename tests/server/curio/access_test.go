package curio_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"

	"cuzk/tests/curio/client"
)

const onLoopback = "daemon.listen = '127.0.0.1:0'"

// identity is a certificate for 127.0.0.1 that is its own authority.
type identity struct {
	certificateFile, keyFile string
	pair                     tls.Certificate
}

func newIdentity(t *testing.T, name string) identity {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	check(err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{{127, 0, 0, 1}},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	write := func(kind string, content []byte) string {
		path := filepath.Join(t.TempDir(), name+".pem")
		check(os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600))
		return path
	}
	certificate := write("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, public, private)))
	key := write("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(private)))
	return identity{certificate, key, must(tls.LoadX509KeyPair(certificate, key))}
}

func (server identity) settings(more ...string) []string {
	return append(more, onLoopback, fmt.Sprintf("tls.certificate = '%s'", server.certificateFile),
		fmt.Sprintf("tls.key = '%s'", server.keyFile))
}

func (server identity) trusted(own ...tls.Certificate) grpc.DialOption {
	roots := x509.NewCertPool()
	roots.AddCert(server.pair.Leaf)
	return grpc.WithTransportCredentials(credentials.NewTLS(&tls.Config{RootCAs: roots, Certificates: own}))
}

func (d *daemon) reach(options ...grpc.DialOption) error {
	return client.Call(d.t.Context(), d.dial(options...), "GetStatus", client.Fields{}, nil)
}

func TestTLS(t *testing.T) {
	server := newIdentity(t, "server")
	d := start(t, server.settings()...)
	expectCode(t, d.reach(), codes.Unavailable)
	d.conn = d.dial(server.trusted())
	expectNoProof(t, d.prove(client.Request{ProofKind: client.PoRep, VanillaProof: make([]byte, 20<<20)}), "FAILED")
	contains(t, d.ask("GetMetrics", client.Fields{})["prometheusText"].(string), "\ncuzk_proofs_failed_total 1\n")
}

func TestClientCertificates(t *testing.T) {
	server, friend, stranger := newIdentity(t, "server"), newIdentity(t, "friend"), newIdentity(t, "stranger")
	d := start(t, server.settings(fmt.Sprintf("tls.client_ca = '%s'", friend.certificateFile))...)
	expectCode(t, d.reach(server.trusted()), codes.Unavailable)
	expectCode(t, d.reach(server.trusted(stranger.pair)), codes.Unavailable)
	expectCode(t, d.reach(server.trusted(friend.pair)), codes.OK)
	d.awaitLog("certificate verify failed")
}

func TestBadTLSSettingsStopStartUp(t *testing.T) {
	server, other := newIdentity(t, "server"), newIdentity(t, "other")
	expectNoStart(configure(t, server.settings("-tls.key")...).serve(), "needs both")
	expectNoStart(configure(t, server.settings(fmt.Sprintf("tls.key = '%s'", other.keyFile))...).serve(),
		"tls.key", other.keyFile, "mismatch")
	expectNoStart(configure(t, server.settings(fmt.Sprintf("tls.client_ca = '%s.absent'", other.keyFile))...).serve(),
		"tls.client_ca", "No such file")
}

func TestTheAllowListGuardsBothPorts(t *testing.T) {
	closed := start(t, onLoopback, "daemon.allow = ['10.0.0.0/8']")
	expectCode(t, closed.reach(), codes.Unavailable)
	response, _ := closed.get("/status")
	equal(t, response.StatusCode, http.StatusForbidden)
	closed.awaitLog("refused 127.0.0.1")

	open := start(t, onLoopback, "daemon.allow = ['10.0.0.0/8', '127.0.0.0/8']")
	expectCode(t, open.reach(), codes.OK)
	equal(t, open.status("state"), any("ready"))
}
