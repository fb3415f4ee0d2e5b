topology: topology.yaml
cases:
  - name: an order goes to its day in UTC, and a tombstone nowhere
    batches:
      - orders:
          - {id: 4, product: scone, total: 2.25, placed: "2026-01-02T00:30:00+01:00"}
          - {}
    expect:
      sinks:
        lake:
          - {id: 4, product: scone, total: 2.25, placed: "2026-01-01T23:30:00Z", day: "2026-01-01T00:00:00Z"}
