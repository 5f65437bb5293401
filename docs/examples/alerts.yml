groups:
  - name: rdma-sock
    rules:
      - alert: RdmaSockInternalError
        expr: increase(rdmasock_internal_errors_total[10m]) > 0
        annotations:
          summary: The agent met an unexpected error, and may have reset a connection. See its log.
      - alert: RdmaSockLinksBreak
        expr: increase(rdmasock_moved_back_total{reason=~"stalled|protocol-error"}[10m]) > 3
        annotations:
          summary: Links keep stalling. Check the fabric's MTU and packet loss, and the peers' GC pauses.
      - alert: RdmaSockStuckOnTcp
        expr: rdmasock_open_tcp_connections{reason=~"no-answer|no-route|path-mtu|wrong-device|max-links|max-pinned|setup-failed"} > 0
        for: 15m
        annotations:
          summary: Connections that should have links are on TCP, with the reason {{ $labels.reason }}.
      - alert: RdmaSockMemoryNearLimit
        expr: rdmasock_memory_bytes > 0.7 * rdmasock_memory_limit_bytes
        for: 10m
        annotations:
          summary: The agent's {{ $labels.use }} memory is near its limit. Raise max-pinned or max-queued.
