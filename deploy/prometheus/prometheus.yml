# A whole configuration for Prometheus. If you have one already, copy the rule file and the job into it.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: cuzk # CuzkDown looks for this name
    static_configs:
      - targets: ["127.0.0.1:9821"] # each daemon's daemon.status_listen
