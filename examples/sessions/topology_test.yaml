topology: topology.yaml
cases:
  - name: a view that comes out of order joins two visits
    batches:
      - views:
          - {user: ann, at: "2025-01-10T10:00:00Z", page: /}
          - {user: ann, at: "2025-01-10T10:32:00Z", page: /docs}
      - views: [{user: ann, at: "2025-01-10T10:29:00Z", page: /pricing}]
    expect:
      sinks:
        visits: [{user: ann, window_start: "2025-01-10T10:00:00Z", window_end: "2025-01-10T11:02:00Z", pages: 3, entry_page: /}]
        days: [{day: "2025-01-10", visits: 1, users: 1, pages_per_visit: 3}]

  - name: a visit across midnight counts for the day on which it started
    batches:
      - views: [{user: ann, at: "2025-01-10T22:50:00Z", page: /}]
      - views: [{user: ann, at: "2025-01-10T23:15:00Z", page: /docs}]
      - views: [{user: bob, at: "2025-01-10T23:40:00Z", page: /}]
    expect:
      sinks:
        days:
          - {day: "2025-01-10", visits: 1, pages_per_visit: 2}
          - {day: "2025-01-11", visits: 1, pages_per_visit: 1}
