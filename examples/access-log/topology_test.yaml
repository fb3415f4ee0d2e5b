topology: topology.yaml
cases:
  - name: a line that is a few seconds behind still counts in its minute
    batches:
      - requests:
          - {client: a, at: "2025-03-14T09:00:10Z", path: /orders/1, status: 200, seconds: 0.1}
          - {client: b, at: "2025-03-14T09:01:05Z", path: /orders/2, status: 200, seconds: 0.2}
      - requests:
          - {client: a, at: "2025-03-14T09:00:58Z", path: /orders/3, status: 502, seconds: 3}
    expect:
      sinks:
        minutes:
          - {minute: "2025-03-14T09:00:00Z", route: "/orders/:id", requests: 2, error_rate: 0.5, p99_seconds: 3}
          - {minute: "2025-03-14T09:01:00Z", route: "/orders/:id", requests: 1, error_rate: 0, p99_seconds: 0.2}
        late: []
      drpc: [{function: top_clients, args: "", reply: [[a, 2], [b, 1]]}]

  - name: a line whose minute has closed is kept apart
    batches:
      - requests: [{client: a, at: "2025-03-14T09:01:10Z", path: /, status: 200, seconds: 0.1}]
      - requests: [{client: b, at: "2025-03-14T09:00:59Z", path: /, status: 500, seconds: 9}]
    expect:
      sinks:
        minutes: [{minute: "2025-03-14T09:01:00Z", requests: 1, error_rate: 0}]
        late: [{client: b, at: "2025-03-14T09:00:59Z"}]
