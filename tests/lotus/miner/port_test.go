package miner

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// send writes one request by hand, and gives the status and the body of the answer.
func send(t *testing.T, workerURL, token string, length int, body string) string {
	t.Helper()
	target := must(url.Parse(workerURL))
	connection := must(net.Dial("tcp", target.Host))
	defer connection.Close()
	connection.SetDeadline(time.Now().Add(patience))
	fmt.Fprintf(connection, "POST %s HTTP/1.1\r\nHost: worker\r\nauthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s",
		target.Path, token, length, body)
	response := must(http.ReadResponse(bufio.NewReader(connection), nil))
	return response.Status + " " + string(must(io.ReadAll(response.Body)))
}

func TestThePortJudgesACallBeforeItsBody(t *testing.T) {
	t.Parallel()
	m := newMiner(t)
	d := join(m, devKeys, "", "scheduler.max_queued_bytes=64MiB")
	d.secrets = append(d.secrets, "guessed.token")
	worker := m.workerURLs()[0]
	assertHas(t, send(t, worker, "", 50<<20, ""), "401", "no bearer token")
	assertHas(t, send(t, worker, `a"b`, 50<<20, ""), "401", "no bearer token")
	assertHas(t, send(t, worker, "guessed.token", 50<<20, ""), "401", "refuses the token")
	assertHas(t, send(t, worker, m.readToken, 50<<20, ""), "401", "lacks the admin permission")
	assertHas(t, send(t, worker, m.workersToken, 256<<20+1, ""), "413", "268435457 bytes", "daemon.max_request_bytes")
	assertHas(t, send(t, worker, m.workersToken, 50<<20, ""), "scheduler.max_queued_bytes")
	assertHas(t, send(t, worker, m.workersToken, 5<<20, `{"id":1,"method":[],`), "method: found an array")
	assertHas(t, send(t, strings.Replace(worker, "sealing", "window_post", 1), m.workersToken, 0, ""), "404")
	assertHas(t, send(t, "http://"+must(url.Parse(worker)).Host+"/probe/rpc/v0", "", 50<<20, ""), "413")
}

func TestALongCallIsHeldOnlyTwice(t *testing.T) {
	t.Parallel()
	const length = 96 << 20
	m := newMiner(t)
	d := join(m, devKeys, "")
	call := `{"id":7,"method":"Filecoin.SealCommit2","params":[{"ID":{"Miner":1000,"Number":2},"ProofType":18},"` +
		strings.Repeat("A", length) + `"]}`
	assertHas(t, send(t, m.workerURL("sealing"), m.workersToken, len(call), call), `"id":7,"result"`)
	d.awaitLog("has the failure for sector 2")
	metrics := runProgram(t, 0, nil, cuzk, "metrics", "--addr", d.socket())
	_, value, _ := strings.Cut(metrics, "\ncuzk_memory_peak_rss_bytes ")
	var resident float64
	must(fmt.Sscan(value, &resident))
	if resident > 2.5*length && os.Getenv("CUZK_SANITIZE") == "" {
		t.Fatalf("it is charged twice, but %.1f times its length was resident", resident/length)
	}
}

func TestMalformedCallsAreNamed(t *testing.T) {
	t.Parallel()
	m := newMiner(t)
	join(m, devKeys, "sealing,window_post")
	sealing, post := m.workerURL("sealing"), m.workerURL("window_post")
	const ref = `{"ID":{"Miner":1,"Number":2},"ProofType":5}`
	sector := fmt.Sprintf(`{"SealProof":5,"SectorNumber":1,"SealedCID":{"/":"%s"},"Challenge":[1],"Update":false}`, window.sectors()[0].info.SealedCID)
	call := func(method, parameters string) string {
		return `{"id":7,"method":"Filecoin.` + method + `","params":[` + parameters + `]}`
	}
	for _, each := range [][3]string{
		{sealing, `{"id":"a\"b","method":"Filecoin.Version","meta":{}}`, `"id":"a\"b","result":67328`},
		{sealing, ``, `"id":null,"error"`},
		{sealing, `,`, `"id":null,"error"`},
		{sealing, call("AddPiece", ""), `"id":7,"error":{"code":-32601`},
		{sealing, call("SealCommit2", ref), "params: has 1 items, not 2"},
		{sealing, call("SealCommit2", ref+`,"\",\"SectorNum\":\"1"`), "params[1]: is not base64"},
		{sealing, `{"params":[` + ref + `,{}],"method":"Filecoin.SealCommit2","id":7}`, "params[1]: found an object"},
		{sealing, call("ProveReplicaUpdate2", ref+`,{"/":"bafy"}`), "not the CID of a commitment"},
		{post, call("SealCommit2", ref+`,""`), "has no method"},
		{post, call("GenerateWindowPoSt", `0,1,[],0,""`), "0 is not a type of this PoSt"},
		{post, call("GenerateWindowPoSt", `10,1,[],0,""`), "there are 0 sectors"},
		{post, call("GenerateWindowPoSt", `10,1,[`+sector+`],0,""`), "has 1 challenges, not 10"},
		{post, call("GenerateWindowPoSt", `13,1,[`+strings.Repeat(sector+",", 2349)+sector+`],0,""`), "has 2350 items"},
	} {
		assertHas(t, send(t, each[0], m.workersToken, len(each[1]), each[1]), each[2])
	}
}

func TestTheAllowListGuardsThePortAndIsReloaded(t *testing.T) {
	t.Parallel()
	m := newMiner(t)
	d := newDaemon(m, devKeys, "")
	config := filepath.Join(d.folder, "cuzk.toml")
	d.options = append(d.options, "-c", config)
	check(os.WriteFile(config, []byte("[daemon]\nallow = ['127.0.0.2']\n[lotus]\n"), 0o600))
	d.start()
	d.awaitLog("refused 127.0.0.1, which is not in daemon.allow(?s:.*)the miner cannot call")
	check(os.WriteFile(config, []byte("[daemon]\nallow = ['127.0.0.1']\n[lotus]\n"), 0o600))
	d.signal(syscall.SIGHUP)
	m.awaitWorkers(1)
}

func TestIdleStrangersDoNotKeepTheMinerOut(t *testing.T) {
	t.Parallel()
	m := newMiner(t)
	join(m, devKeys, "")
	for range 300 {
		defer must(net.Dial("tcp", must(url.Parse(m.workerURLs()[0])).Host)).Close()
	}
	const body = `{"id":1,"method":"Filecoin.Paths"}`
	assertHas(t, send(t, m.workerURLs()[0], m.workersToken, len(body), body), `"result":[]`)
}
