// Package miner tests the Lotus workers against Lotus's own scheduler, storage index, storage handler and RPC code.
package miner

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/filecoin-project/go-address"
	"github.com/filecoin-project/go-jsonrpc"
	"github.com/filecoin-project/go-jsonrpc/auth"
	"github.com/filecoin-project/go-state-types/abi"
	"github.com/filecoin-project/go-statestore"
	"github.com/filecoin-project/lotus/api"
	"github.com/filecoin-project/lotus/api/client"
	"github.com/filecoin-project/lotus/node/config"
	"github.com/filecoin-project/lotus/storage/paths"
	"github.com/filecoin-project/lotus/storage/sealer"
	"github.com/filecoin-project/lotus/storage/sealer/storiface"
	"github.com/google/uuid"
	"github.com/ipfs/go-datastore"
	dssync "github.com/ipfs/go-datastore/sync"
)

// miner is what outlives a restart of lotus-miner: its address, its secrets and its record of work.
type miner struct {
	t                                   *testing.T
	id                                  abi.ActorID
	address                             string
	adminToken, readToken, workersToken string
	sectorSize                          abi.SectorSize
	apiVersion                          api.Version
	work                                datastore.Datastore
	refusesResults                      atomic.Bool
	refusals                            atomic.Int32

	*run
}

// run is one life of a miner. Lotus's own node package needs a chain, so this wires the same parts together.
type run struct {
	*sealer.Manager
	index   *paths.MemIndex
	session uuid.UUID
	stop    func()

	lock sync.Mutex
	urls []string
}

func newMiner(t *testing.T, adjust ...func(*miner)) *miner {
	m := &miner{t: t, id: testMiner, address: "127.0.0.1:0", sectorSize: 2048, apiVersion: api.MinerAPIVersion0,
		adminToken: "admin." + uuid.NewString(), readToken: "read." + uuid.NewString(),
		workersToken: "workers." + uuid.NewString(), work: dssync.MutexWrap(datastore.NewMapDatastore())}
	for _, change := range adjust {
		change(m)
	}
	m.start()
	return m
}

func (m *miner) apiInfo() string {
	_, port, _ := net.SplitHostPort(m.address)
	return m.adminToken + ":/ip4/127.0.0.1/tcp/" + port + "/http"
}

func (m *miner) verify(_ context.Context, token string) ([]auth.Permission, error) {
	switch token {
	case m.adminToken, m.workersToken:
		return api.AllPermissions, nil
	case m.readToken:
		return []auth.Permission{api.PermRead}, nil
	}
	return nil, errors.New("JWT Verification failed: " + token)
}

func (m *miner) start() {
	ctx, cancel := context.WithCancel(context.Background())
	r := &run{index: paths.NewMemIndex(nil), session: uuid.New()}
	local := must(paths.NewLocal(ctx, folders{}, r.index, nil))
	r.Manager = must(sealer.New(ctx, local, paths.NewRemote(local, r.index, nil, 1, nil), folders{}, r.index,
		config.SealerConfig{}, config.ProvingConfig{}, statestore.New(datastore.NewMapDatastore()), statestore.New(m.work)))
	rpc := jsonrpc.NewServer(jsonrpc.WithServerErrors(api.RPCErrors))
	rpc.Register("Filecoin", api.PermissionedStorMinerAPI(m.methods(r)))
	routes := http.NewServeMux()
	routes.Handle("/rpc/v0", &auth.Handler{Verify: m.verify, Next: rpc.ServeHTTP})
	listener := must(net.Listen("tcp", m.address))
	server := &http.Server{Handler: routes}
	go server.Serve(listener)
	r.stop = sync.OnceFunc(func() {
		server.Close()
		cancel()
		r.Close(context.Background())
	})
	m.t.Cleanup(r.stop)
	m.address, m.run = listener.Addr().String(), r
}

func (m *miner) methods(r *run) api.StorageMiner {
	var all api.StorageMinerStruct
	common, own := &all.CommonStruct.Internal, &all.Internal
	common.AuthVerify = m.verify
	common.Session = func(context.Context) (uuid.UUID, error) { return r.session, nil }
	common.Version = func(context.Context) (api.APIVersion, error) {
		return api.APIVersion{Version: "1.39.1", APIVersion: m.apiVersion}, nil
	}
	own.ActorAddress = func(context.Context) (address.Address, error) { return address.NewIDAddress(uint64(m.id)) }
	own.ActorSectorSize = func(context.Context, address.Address) (abi.SectorSize, error) { return m.sectorSize, nil }
	own.StorageFindSector, own.StorageList, own.StorageInfo = r.index.StorageFindSector, r.index.StorageList, r.index.StorageInfo
	own.ReturnProveReplicaUpdate2 = r.ReturnProveReplicaUpdate2
	own.ReturnSealCommit2 = func(ctx context.Context, id storiface.CallID, proof storiface.Proof, failure *storiface.CallError) error {
		if m.refusesResults.Load() {
			m.refusals.Add(1)
			return errors.New("not now, " + m.adminToken)
		}
		return r.ReturnSealCommit2(ctx, id, proof, failure)
	}
	own.WorkerConnect = func(ctx context.Context, url string) error {
		worker := dial(url, m.workersToken)
		version, err := worker.Version(ctx)
		if err != nil {
			return err
		}
		if !version.EqMajorMinor(api.WorkerAPIVersion0) {
			return errors.New("the worker has another API")
		}
		r.lock.Lock()
		r.urls = append(r.urls, url)
		r.lock.Unlock()
		return r.AddWorker(ctx, remoteWorker{worker})
	}
	return &all
}

type remoteWorker struct{ api.Worker }

func (remoteWorker) Close() error { return nil }

// Session has no time limit, since the tests' quick heartbeat would disable a sound worker on a busy machine.
func (w remoteWorker) Session(ctx context.Context) (uuid.UUID, error) {
	return w.Worker.Session(context.WithoutCancel(ctx))
}

func dial(url, token string) api.Worker {
	worker, _, err := client.NewWorkerRPCV0(context.Background(), url, http.Header{"Authorization": {"Bearer " + token}})
	return must(worker, err)
}

func (r *run) workerURLs() []string {
	r.lock.Lock()
	defer r.lock.Unlock()
	return slices.Clone(r.urls)
}

func (r *run) workerURL(task string) string {
	urls := r.workerURLs()
	return urls[slices.IndexFunc(urls, func(url string) bool { return strings.Contains(url, task) })]
}

// workers gives those of cuzk that the miner would give work to.
func (r *run) workers() (found []storiface.WorkerStats) {
	for _, worker := range r.WorkerStats(context.Background()) {
		if worker.Enabled && worker.Info.IgnoreResources {
			found = append(found, worker)
		}
	}
	return found
}

func (m *miner) awaitWorkers(count int) {
	m.t.Helper()
	eventually(m.t, "the right number of workers", func() bool { return len(m.workers()) == count })
}
