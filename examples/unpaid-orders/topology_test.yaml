topology: topology.yaml
cases:
  - name: a payment counts for 15 minutes, whichever batch it comes in
    batches:
      - orders:
          - {order: A, ordered_at: 2025-03-03T09:00:00Z}
          - {order: B, ordered_at: 2025-03-03T09:00:00Z}
          - {order: C, ordered_at: 2025-03-03T09:00:00Z}
      - payments: [{order: A, paid_at: 2025-03-03T09:15:00Z, method: card}]
      - payments: [{order: B, paid_at: 2025-03-03T09:15:01Z, method: card}]
    expect:
      sinks:
        paid: [{order: A, method: card}]
        unpaid: [{order: B}, {order: C}]

  - name: a payment may be read before its order
    batches:
      - payments: [{order: A, paid_at: 2025-03-03T09:01:00Z, method: card}]
      - orders: [{order: A, ordered_at: 2025-03-03T09:00:00Z}]
    expect:
      sinks:
        paid: [{order: A}]
        unpaid: []

  - name: a payment behind the watermark is set aside
    batches:
      - orders: [{order: A, ordered_at: 2025-03-03T09:00:00Z}]
        payments: [{order: Z, paid_at: 2025-03-03T10:00:00Z}]
      - payments: [{order: A, paid_at: 2025-03-03T09:01:00Z}]
    expect:
      sinks:
        unpaid: [{order: A}]
        too_late: [{order: A}]
