# Prometheus alert rules for `ration serve`. They expect a scrape job named ration.

groups:
  - name: ration
    rules:
      - alert: RationDown
        expr: up{job="ration"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The server does not answer, so its gateway serves nobody, or everybody unlimited.

      - alert: RationStoreFailing
        expr: ration_store_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The store is failing. The server's log says why.

      - alert: RationTakesFailing
        expr: rate(ration_takes_total{outcome="failed"}[5m]) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Takes under {{ $labels.policy }} end in an error.

      - alert: RationDegraded
        expr: rate(ration_degraded_total[5m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Takes under {{ $labels.policy }} are answered by on_failure, not by the store.

      # A capacity of 0 is that of a store which grows by itself.
      - alert: RationKeysNearlyFull
        expr: ration_store_keys / (ration_store_capacity_keys > 0) > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The store has little room for new keys. Enlarge it with ration resize.

      - alert: RationLogSpaceNearlyFull
        expr: ration_store_log_bytes / (ration_store_log_capacity_bytes > 0) > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The store has little room for logs and receipts. Enlarge it with ration resize.

      - alert: RationOverloaded
        expr: rate(ration_overloaded_total[5m]) > 0 or rate(ration_connections_refused_total[5m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The server turns work away. Look for a slow store, or raise max_connections.

      - alert: RationReloadFailed
        expr: ration_reload_failed == 1
        labels: {severity: warning}
        annotations:
          summary: The policy file has a fault, and the old policies still apply. Run ration check.

      # One abuser can cause this too, which ration top shows.
      - alert: RationRefusingMost
        expr: |
          sum by (job, policy) (rate(ration_takes_total{outcome="refused"}[10m]))
            > sum by (job, policy) (rate(ration_takes_total{outcome="accepted"}[10m])) + 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Most takes under {{ $labels.policy }} are refused. Do all visitors share one key?
