package miner

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func linkKeys(folder, source string) {
	for _, path := range must(filepath.Glob(filepath.Join(source, "v28-*"))) {
		check(os.Symlink(path, filepath.Join(folder, filepath.Base(path))))
	}
}

func TestAWorkerIsThereOnlyWhileItsKeyIs(t *testing.T) {
	t.Parallel()
	m := newMiner(t)
	m.addNode(window.sectors()...)
	keys := t.TempDir()
	d := newDaemon(m, keysIn(keys), "sealing,window_post")
	d.start()
	d.awaitLog("the window_post worker is not at the service of f02475196: .*" + keys)
	m.awaitWorkers(0)
	for range 2 {
		linkKeys(keys, postKeys)
		m.awaitWorkers(1)
		d.awaitLog("the sealing worker is not at the service of f02475196: there is no key for porep-2k")
		for _, link := range must(os.ReadDir(keys)) {
			check(os.Remove(filepath.Join(keys, link.Name())))
		}
		m.awaitWorkers(0)
	}
}

func TestOneDaemonServesTheMinersOfAFile(t *testing.T) {
	t.Parallel()
	first, second := newMiner(t), newMiner(t, func(m *miner) { m.id = 1000 })
	d := newDaemon(first, devKeys, "")
	file, config := filepath.Join(d.folder, "miners"), filepath.Join(d.folder, "cuzk.toml")
	text := fmt.Sprintf("\ufeff# ours\r\nexport MINER_API_INFO=\"%s\"\r\n\r\n%s:ws://%s/\r\n", first.apiInfo(), second.adminToken, second.address)
	check(os.WriteFile(file, []byte(text), 0o600))
	check(os.WriteFile(config, fmt.Appendf(nil, "[lotus]\napi_info_file = %q\n", file), 0o600))
	d.options = append(d.options, "-c", config)
	d.start()
	for _, m := range []*miner{first, second} {
		assertHas(t, m.commit2(t.Context(), ofAnotherSector(7)).err, "and sector_number 7")
	}
	_, err := dial(second.workerURLs()[0], first.workersToken).Version(t.Context())
	assertHas(t, err, "401")
}

func TestBadSettingsStopTheStartAndShowNoToken(t *testing.T) {
	t.Parallel()
	m := newMiner(t)
	for text, message := range map[string]string{
		"":                                 "no miner is named",
		m.adminToken:                       "this is not TOKEN:ADDRESS",
		"/ip4/127.0.0.1/tcp/1/http":        "this is not TOKEN:ADDRESS",
		"FULLNODE_API_INFO=" + m.apiInfo(): "another variable",
		m.apiInfo() + "," + m.apiInfo():    "is listed twice",
		m.apiInfo() + "s":                  "needs TLS",
		"\n" + m.adminToken + ":/ip4/127.0.0.1/udp/1": "line 2: the address is not of the form /ip4/",
		m.adminToken + ":/ip4/127.0.0.1/tcp/65536":    "not of the form",
		m.adminToken + "\x1b:http://" + m.address:     "a character that no token has",
	} {
		d := newDaemon(m, devKeys, "")
		d.environment = append(d.environment, "MINER_API_INFO="+text)
		assertHas(t, d.run(2, "serve"), "MINER_API_INFO", message)
	}
	for setting, message := range map[string]string{
		"lotus.tasks=":                        "lotus.tasks is empty",
		"lotus.tasks=c1":                      "is not sealing, window_post or winning_post",
		"lotus.api_info_file=" + m.apiInfo():  "must name a file",
		"lotus.listen=" + m.address:           "lotus.listen: cannot listen",
		"lotus.state_dir=" + os.DevNull + "/": "lotus.state_dir",
	} {
		assertHas(t, newDaemon(m, devKeys, "", setting).run(2, "serve"), message)
	}
	running := join(m, devKeys, "")
	assertHas(t, newDaemon(m, devKeys, "", "lotus.state_dir="+running.ledger()).run(2, "serve"), "another daemon uses")
}

func TestAWrongTokenJoinsNothing(t *testing.T) {
	t.Parallel()
	m := newMiner(t)
	for token, message := range map[string]string{"stolen.token": "refuses the token", m.readToken: "lacks the admin permission"} {
		d := newDaemon(m, devKeys, "")
		d.environment = append(d.environment, "MINER_API_INFO="+strings.Replace(m.apiInfo(), m.adminToken, token, 1))
		d.secrets = append(d.secrets, token)
		assertHas(t, d.run(1, "doctor", "--quick"), message, "lotus-miner auth api-info")
		d.start()
		d.awaitLog("waiting for the miner at .*" + message)
		d.stop()
	}
	if urls := m.workerURLs(); len(urls) > 0 {
		t.Fatal(urls)
	}
}

func TestTheDoctorChecksBothWaysWithAndWithoutADaemon(t *testing.T) {
	t.Parallel()
	m := newMiner(t)
	storage := m.addNode(window.sectors()...)
	d := newDaemon(m, keysIn(postKeys), "window_post")
	page := filepath.Join(d.folder, "report.md")
	sound := []string{"f02475196 at " + m.address, "Lotus 1.39.1, with sectors of 2KiB", "can call http://127.0.0.1:", "every storage path"}
	assertHas(t, d.run(0, "doctor", "--quick", "--report", page), sound...)
	assertLacks(t, string(must(os.ReadFile(page))), m.adminToken, m.address)
	m.awaitWorkers(0)
	d.start()
	m.awaitWorkers(1)
	assertHas(t, d.run(0, "doctor", "--quick"), sound...)
	d.stop()

	storage.Close()
	d.set("lotus.tasks=sealing,window_post", "lotus.announce="+storage.Listener.Addr().String())
	assertHas(t, d.run(1, "doctor", "--quick"), "needs porep-2k", "cannot call "+storage.URL, "PoSt would skip")
	m.stop()
	assertHas(t, d.run(1, "doctor", "--quick"), "Connection refused", "API.ListenAddress")
}

func TestAnotherAPIVersionIsNamed(t *testing.T) {
	t.Parallel()
	m := newMiner(t, func(m *miner) { m.apiVersion += 1 << 8 })
	d := newDaemon(m, devKeys, "")
	assertHas(t, d.run(1, "doctor", "--quick"), "its API is version 1.6, and cuzk speaks 1.5")
	d.start()
	d.awaitLog("waiting for the miner at .*its API is version 1.6")
}
