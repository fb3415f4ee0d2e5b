# Windows, overs and lookups that follow a window.
spouts:
  events:
    type: file
    path: events.jsonl
    fields: &fields {id: int, user: string, at: time, n: int, x: float, word: string}
    watermark: {field: at, delay: 3s}
    parallelism: 2
  untimed: {type: file, path: events.jsonl, fields: *fields}

states:
  plans: {type: table, path: plans.csv, key: [user], fields: {user: string, plan: string, price: int}}

streams:
  tens:
    from: events
    operations:
      - group_by: [user]
      - window: {tumbling: 10s, time: at, aggregate: {rows: count(), top: max(n)}}
  by_start:
    from: tens
    operations:
      - state_query: plans
      - group_by: [plan]
      - window: {sliding: {size: 1m, every: 20s}, time: window_start, aggregate: &sums {windows: count(), rows: sum(rows)}}
      - sink: by_start
  by_end:
    from: tens
    operations:
      - window: {tumbling: 25s, time: window_end, aggregate: *sums}
      - window: {session: 26s, time: window_start, aggregate: *sums}
      - sink: by_end
  runs:
    from: tens
    operations:
      - filter: rows > 2
      - group_by: [user]
      - window: {session: 20s, time: window_start, aggregate: *sums}
      - sink: runs
  trend:
    from: tens
    operations:
      - group_by: [user]
      - over: {time: window_start, within: 20s, aggregate: {earlier: sum(rows), before: last(top)}}
      - sink: trend
  totals:
    from: tens
    operations:
      - group_by: [window_start]
      - aggregate: {users: count(), rows: sum(rows)}
      - group_by: [users]
      - window: {tumbling: 1m, time: window_start, aggregate: *sums}
      - sink: totals
  in_order:
    from: events
    operations:
      - group_by: [user]
      - window: {sliding: {size: 20s, every: 10s}, time: at, aggregate: {opening: first(word), closing: last(at), rows: count()}}
      - group_by: [window_end]
      - first_n: {n: 2, sort_by: rows}
      - sink: in_order
  uneven:
    from: events
    operations:
      - group_by: [user]
      - window: {sliding: {size: 25s, every: 10s}, time: at, aggregate: {rows: count(), words: count_distinct(word)}}
      - sink: uneven
  computed:
    from: untimed
    operations:
      - each: {at: at + duration("7s")}
      - watermark: {field: at, delay: 3s}
      - window: {sliding: {size: 20s, every: 10s}, time: at, aggregate: {rows: count()}}
      - sink: computed
