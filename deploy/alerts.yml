# Prometheus alert rules for `ration serve` and the nginx module. They expect a scrape job named ration.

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
          summary: Takes under {{ $labels.policy }} find the store failing, or at its ceiling.

      # A store never shrinks, so its size alone would go on firing after a flood.
      - alert: RationNearCeiling
        expr: |
          ration_store_size_bytes / ration_store_max_size_bytes > 0.75
            and (ration_store_keys / ration_store_capacity_keys > 0.75
              or ration_store_log_bytes / ration_store_log_capacity_bytes > 0.75)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The store is nearly full at its ceiling. Look for a flood, or raise max_size.

      - alert: RationAccessLogUnreadable
        expr: ration_access_log_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No refund or count is applied. The server's log says what is wrong with access_log.

      - alert: RationResponsesMissed
        expr: rate(ration_responses_missed_total[15m]) > rate(ration_responses_read_total[15m]) / 10
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Requests under refund or count are not in access_log. Is it the gateway's log?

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
