package miner

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/filecoin-project/go-jsonrpc/auth"
	"github.com/filecoin-project/go-state-types/abi"
	"github.com/filecoin-project/lotus/storage/paths"
	"github.com/filecoin-project/lotus/storage/sealer/fsutil"
	"github.com/filecoin-project/lotus/storage/sealer/storiface"
	"github.com/google/uuid"
)

// folders is a node's list of storage paths.
type folders []storiface.LocalPath

func (f folders) GetStorage() (storiface.StorageConfig, error) {
	return storiface.StorageConfig{StoragePaths: f}, nil
}
func (folders) SetStorage(func(*storiface.StorageConfig)) error { return nil }
func (folders) Stat(path string) (fsutil.FsStat, error)         { return fsutil.Statfs(path) }
func (folders) DiskUsage(string) (int64, error)                 { return 0, nil }

// node is a storage node with one path, behind Lotus's handler.
type node struct {
	*httptest.Server
	reads atomic.Int32
	gate  atomic.Pointer[chan struct{}] // while it is open, reads hang
}

// hang makes reads wait until the result is called.
func (n *node) hang() (release func()) {
	gate := make(chan struct{})
	n.gate.Store(&gate)
	return func() { close(gate) }
}

// addNode stores the sectors, each with its vanilla proof in place of its sealed file.
func (m *miner) addNode(sectors ...sector) *node {
	folder := m.t.TempDir()
	meta := storiface.LocalStorageMeta{ID: storiface.ID(uuid.NewString()), Weight: 1, CanStore: true}
	check(os.WriteFile(filepath.Join(folder, paths.MetaFile), must(json.Marshal(meta)), 0o600))
	for _, each := range sectors {
		name := storiface.SectorName(abi.SectorID{Miner: m.id, Number: each.info.SectorNumber})
		replica, cache := storiface.FTSealed, storiface.FTCache
		if each.info.SectorKey != nil {
			replica, cache = storiface.FTUpdate, storiface.FTUpdateCache
		}
		check(os.MkdirAll(filepath.Join(folder, cache.String(), name), 0o700))
		check(os.MkdirAll(filepath.Join(folder, replica.String()), 0o700))
		check(os.WriteFile(filepath.Join(folder, replica.String(), name), each.vanilla, 0o600))
	}
	n := &node{Server: httptest.NewUnstartedServer(nil)}
	urls := []string{"http://" + n.Listener.Addr().String() + "/remote"}
	local := must(paths.NewLocal(m.t.Context(), folders{{Path: folder}}, m.index, urls))
	handler, testEnded := &paths.FetchHandler{Local: local}, m.t.Context().Done()
	n.Config.Handler = &auth.Handler{Verify: m.verify, Next: func(w http.ResponseWriter, r *http.Request) {
		if !auth.HasPerm(r.Context(), nil, "admin") {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		n.reads.Add(1)
		if gate := n.gate.Load(); gate != nil {
			select {
			case <-*gate:
			case <-testEnded:
			}
		}
		handler.ServeHTTP(w, r)
	}}
	n.Start()
	m.t.Cleanup(n.Close)
	return n
}
