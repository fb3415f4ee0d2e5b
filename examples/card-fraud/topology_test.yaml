topology: topology.yaml
cases:
  - name: ten minutes is near enough, and a second more is not
    batches:
      - uses:
          - {card: a, at: 2025-03-03T12:00:00Z, country: GB}
          - {card: b, at: 2025-03-03T12:00:00Z, country: GB}
      - uses:
          - {card: a, at: 2025-03-03T12:10:00Z, country: FR}
          - {card: b, at: 2025-03-03T12:10:01Z, country: FR}
    expect:
      sinks:
        stdout: [{card: a, before: GB, country: FR}]

  - name: uses count in the order in which they happened
    batches:
      - uses: [{card: a, at: 2025-03-03T12:00:30Z, country: FR}]
      - uses: [{card: a, at: 2025-03-03T12:00:00Z, country: GB}]
    expect:
      sinks:
        stdout: [{card: a, before: GB, country: FR}]
        too_late: []
