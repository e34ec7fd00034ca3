# docs/operations.md says what to do about each. Critical ones can cost a block or a deadline.
groups:
  - name: cuzk
    rules:
      - alert: CuzkDown
        expr: up{job="cuzk"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer"

      - alert: CuzkFault
        expr: cuzk_fault == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is not ready: {{ $labels.cause }} fault in {{ $labels.subject }}"

      - alert: CuzkPostFailed
        # A Lotus PoSt whose sectors cannot be read never becomes a job, so only the journal's gauge has it.
        expr: >-
          increase(cuzk_proofs_failed{proof_kind=~".+_post"}[15m]) > 0
          or cuzk_proofs_failed_last_hour{proof_kind=~".+_post"} > 0
        labels: {severity: critical}
        annotations:
          summary: "A {{ $labels.proof_kind }} failed on {{ $labels.instance }}"

      - alert: CuzkPostLost
        expr: cuzk_proofs_lost_last_hour{proof_kind=~".+_post"} > 0
        labels: {severity: critical}
        annotations:
          summary: "A {{ $labels.proof_kind }} was lost on {{ $labels.instance }}"

      - alert: CuzkPostRefused
        expr: increase(cuzk_proofs_refused_total{proof_kind=~".+_post"}[15m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} had no room for a {{ $labels.proof_kind }}"

      - alert: CuzkJobStalled
        expr: cuzk_stalled_jobs > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "A job makes no progress on {{ $labels.instance }}"

      - alert: CuzkDeviceUnhealthy
        expr: cuzk_device_healthy == 0
        labels: {severity: critical}
        annotations:
          summary: "Device {{ $labels.device }} of {{ $labels.instance }} is set aside, stalled or lost"

      - alert: CuzkDevelopmentKey
        expr: cuzk_key_development == 1
        labels: {severity: critical}
        annotations:
          summary: "The chain rejects the {{ $labels.circuit }} proofs of {{ $labels.instance }}"

      - alert: CuzkWinningPostSlow
        expr: |
          # Prometheus 3 stores the bound as "10.0".
          increase(cuzk_proof_duration_seconds_count{proof_kind="winning_post"}[1h])
            - ignoring (le) increase(cuzk_proof_duration_seconds_bucket{proof_kind="winning_post", le=~"10|10.0"}[1h])
            > 0.5
        labels: {severity: warning}
        annotations:
          summary: "A WinningPoSt took over 10 s on {{ $labels.instance }}"

      - alert: CuzkSealingFails
        expr: |
          increase(cuzk_proofs_failed{proof_kind!~".+_post"}[1h]) > 2.5
            and increase(cuzk_proofs_failed[1h]) > 0.1 * increase(cuzk_proofs_completed[1h])
        labels: {severity: warning}
        annotations:
          summary: "Many {{ $labels.proof_kind }} jobs fail on {{ $labels.instance }}"

      - alert: CuzkQueueFull
        expr: increase(cuzk_proofs_refused_total{proof_kind!~".+_post"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refuses {{ $labels.proof_kind }} jobs"

      - alert: CuzkDeviceFaults
        expr: increase(cuzk_device_failures_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Device {{ $labels.device }} of {{ $labels.instance }} gave an error or a bad result"

      - alert: CuzkKeysReload
        expr: increase(cuzk_key_evictions_total[1h]) > 6
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps dropping keys"

      - alert: CuzkNotReady
        expr: cuzk_ready == 0 unless ignoring (cause, subject) cuzk_fault
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has been starting or draining for 30 minutes"

      - alert: CuzkLogDrops
        expr: increase(cuzk_log_lines_dropped_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} drops lines of its log"

      - alert: CuzkJournalFault
        expr: cuzk_journal_fault == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot write its journal of jobs"

      - alert: CuzkRestarts
        expr: resets(cuzk_uptime_seconds[1h]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps restarting"
