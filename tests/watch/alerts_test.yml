# For `promtool test rules`. In each test the instance "bad" must fire, and "good", a near miss, must not.
rule_files: [../../deploy/prometheus/alerts.yml]

tests:
  - interval: 1m
    input_series:
      - {series: 'up{instance="bad", job="cuzk"}', values: 1x4 0x5}
      - {series: 'up{instance="good", job="cuzk"}', values: 1x8 0}
    alert_rule_test:
      - alertname: CuzkDown
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad, job: cuzk}
            exp_annotations: {summary: bad does not answer}

  - interval: 1m
    input_series:
      - {series: 'cuzk_fault{instance="bad", cause="key", subject="winning-32g"}', values: _ _ 1 1}
      - {series: 'cuzk_fault{instance="good", cause="key_folder", subject="params"}', values: 1 1 stale 1}
    alert_rule_test:
      - alertname: CuzkFault
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad, cause: key, subject: winning-32g}
            exp_annotations: {summary: "bad is not ready: key fault in winning-32g"}

  - interval: 1m
    input_series:
      - {series: 'cuzk_proofs_failed{instance="bad", proof_kind="window_post"}', values: 0x30 1x9}
      - {series: 'cuzk_proofs_failed{instance="good", proof_kind="window_post"}', values: 0 1x39}
      - {series: 'cuzk_proofs_failed{instance="good", proof_kind="porep_c2"}', values: 0+1x40}
      - {series: 'cuzk_proofs_failed_last_hour{instance="bad", proof_kind="window_post"}', values: 0x30 1x9}
      - {series: 'cuzk_proofs_failed_last_hour{instance="bad", proof_kind="winning_post"}', values: 0x39 1}
      - {series: 'cuzk_proofs_failed_last_hour{instance="good", proof_kind="winning_post"}', values: 1x39 0}
      - {series: 'cuzk_proofs_failed_last_hour{instance="good", proof_kind="porep_c2"}', values: 1x40}
    alert_rule_test:
      - alertname: CuzkPostFailed
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad, proof_kind: window_post}
            exp_annotations: {summary: A window_post failed on bad}
          - exp_labels: {severity: critical, instance: bad, proof_kind: winning_post}
            exp_annotations: {summary: A winning_post failed on bad}

  - interval: 1m
    input_series:
      - {series: 'cuzk_proofs_lost_last_hour{instance="bad", proof_kind="window_post"}', values: _ _ 1}
      - {series: 'cuzk_proofs_lost_last_hour{instance="good", proof_kind="window_post"}', values: 1 1 0}
      - {series: 'cuzk_proofs_lost_last_hour{instance="good", proof_kind="porep_c2"}', values: 0 1 1}
    alert_rule_test:
      - alertname: CuzkPostLost
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad, proof_kind: window_post}
            exp_annotations: {summary: A window_post was lost on bad}

  - interval: 1m
    input_series:
      - {series: 'cuzk_proofs_refused_total{instance="bad", proof_kind="winning_post"}', values: 0x5 1x4}
      - {series: 'cuzk_proofs_refused_total{instance="good", proof_kind="winning_post"}', values: 2x10}
      - {series: 'cuzk_proofs_refused_total{instance="good", proof_kind="porep_c2"}', values: 0+1x10}
    alert_rule_test:
      - alertname: CuzkPostRefused
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad, proof_kind: winning_post}
            exp_annotations: {summary: bad had no room for a winning_post}

  - interval: 1m
    input_series:
      - {series: 'cuzk_stalled_jobs{instance="bad"}', values: 0 1 1 1}
      - {series: 'cuzk_stalled_jobs{instance="good"}', values: 0 0 0 1}
    alert_rule_test:
      - alertname: CuzkJobStalled
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad}
            exp_annotations: {summary: A job makes no progress on bad}

  - interval: 1m
    input_series:
      - {series: 'cuzk_device_healthy{instance="bad", device="1"}', values: 1 1 0}
      - {series: 'cuzk_device_healthy{instance="good", device="1"}', values: 1 0 1}
    alert_rule_test:
      - alertname: CuzkDeviceUnhealthy
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad, device: "1"}
            exp_annotations: {summary: "Device 1 of bad is set aside, stalled or lost"}

  - interval: 1m
    input_series:
      - {series: 'cuzk_key_development{instance="bad", circuit="porep-32g"}', values: 0 1}
      - {series: 'cuzk_key_development{instance="good", circuit="porep-32g"}', values: 0 0}
    alert_rule_test:
      - alertname: CuzkDevelopmentKey
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad, circuit: porep-32g}
            exp_annotations: {summary: The chain rejects the porep-32g proofs of bad}

  - interval: 1m
    input_series:
      - {series: 'cuzk_proof_duration_seconds_count{instance="bad", proof_kind="winning_post"}', values: 0x30 3x29}
      - {series: 'cuzk_proof_duration_seconds_count{instance="good", proof_kind="winning_post"}', values: 0x30 3x29}
      - {series: 'cuzk_proof_duration_seconds_bucket{instance="bad", proof_kind="winning_post", le="10"}', values: 0x30 2x29}
      - {series: 'cuzk_proof_duration_seconds_bucket{instance="good", proof_kind="winning_post", le="10"}', values: 0x30 3x29}
      - {series: 'cuzk_proof_duration_seconds_bucket{instance="good", proof_kind="winning_post", le="1"}', values: 0x60}
    alert_rule_test:
      - alertname: CuzkWinningPostSlow
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad, proof_kind: winning_post}
            exp_annotations: {summary: A WinningPoSt took over 10 s on bad}

  - interval: 1m
    input_series:
      - {series: 'cuzk_proofs_failed{instance="bad", proof_kind="porep_c2"}', values: 0x30 3x29}
      - {series: 'cuzk_proofs_failed{instance="good", proof_kind="porep_c2"}', values: 0x30 3x29}
      - {series: 'cuzk_proofs_completed{instance="bad", proof_kind="porep_c2"}', values: 0x30 10x29}
      - {series: 'cuzk_proofs_completed{instance="good", proof_kind="porep_c2"}', values: 0+5x60}
    alert_rule_test:
      - alertname: CuzkSealingFails
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad, proof_kind: porep_c2}
            exp_annotations: {summary: Many porep_c2 jobs fail on bad}

  - interval: 1m
    input_series:
      - {series: 'cuzk_proofs_refused_total{instance="bad", proof_kind="porep_c2"}', values: 0+1x10}
      - {series: 'cuzk_proofs_refused_total{instance="good", proof_kind="porep_c2"}', values: 7x10}
    alert_rule_test:
      - alertname: CuzkQueueFull
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad, proof_kind: porep_c2}
            exp_annotations: {summary: bad refuses porep_c2 jobs}

  - interval: 1m
    input_series:
      - {series: 'cuzk_device_failures_total{instance="bad", device="0"}', values: 0x30 1x29}
      - {series: 'cuzk_device_failures_total{instance="good", device="0"}', values: 4x30 0x29}
    alert_rule_test:
      - alertname: CuzkDeviceFaults
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad, device: "0"}
            exp_annotations: {summary: Device 0 of bad gave an error or a bad result}

  - interval: 1m
    input_series:
      - {series: 'cuzk_key_evictions_total{instance="bad"}', values: 0x30 8x29}
      - {series: 'cuzk_key_evictions_total{instance="good"}', values: 0x30 5x29}
    alert_rule_test:
      - alertname: CuzkKeysReload
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations: {summary: bad keeps dropping keys}

  - interval: 1m
    input_series:
      - {series: 'cuzk_ready{instance="bad"}', values: 0x40}
      - {series: 'cuzk_ready{instance="good"}', values: 1x20 0x19}
      - {series: 'cuzk_ready{instance="has its own alert"}', values: 0x40}
      - {series: 'cuzk_fault{instance="has its own alert", cause="key", subject="snap-32g"}', values: 1x40}
      - {series: 'cuzk_fault{instance="has its own alert", cause="key", subject="porep-32g"}', values: 1x40}
    alert_rule_test:
      - alertname: CuzkNotReady
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations: {summary: bad has been starting or draining for 30 minutes}

  - interval: 1m
    input_series:
      - {series: 'cuzk_log_lines_dropped_total{instance="bad"}', values: 0x25 7x4}
      - {series: 'cuzk_log_lines_dropped_total{instance="good"}', values: 0 7x29}
    alert_rule_test:
      - alertname: CuzkLogDrops
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations: {summary: bad drops lines of its log}

  - interval: 1m
    input_series:
      - {series: 'cuzk_journal_fault{instance="bad"}', values: 0 1x12}
      - {series: 'cuzk_journal_fault{instance="good"}', values: 0x5 1x7}
    alert_rule_test:
      - alertname: CuzkJournalFault
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations: {summary: bad cannot write its journal of jobs}

  - interval: 1m
    input_series:
      - {series: 'cuzk_uptime_seconds{instance="bad"}', values: 900 5 65 5 65 5}
      - {series: 'cuzk_uptime_seconds{instance="good"}', values: 900 5 65 125 185 245}
    alert_rule_test:
      - alertname: CuzkRestarts
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations: {summary: bad keeps restarting}
