spouts:
  events:
    type: file
    path: events.jsonl
    fields: {id: int, user: string, at: time, n: int, word: string}
    watermark: {field: at, delay: 3s}
    parallelism: 2

states: {tumbling: {}, sliding: {}, zoned: {}, sessions: {}, busiest: {}}

streams:
  tumbling:
    from: events
    operations:
      - group_by: [user]
      - window: {tumbling: 10s, time: at, early: true, aggregate: &all {rows: count(), total: sum(n), opening: first(word), closing: last(n)}}
      - partition_persist: {state: tumbling, key: [user, window_start]}
      - group_by: [window_end]
      - top: {n: 1, sort_by: [rows desc]}
      - partition_persist: {state: busiest, key: [window_end]}
  sliding:
    from: events
    operations:
      - window: {sliding: {size: 25s, every: 10s}, time: at, early: true, aggregate: *all}
      - partition_persist: {state: sliding, key: [window_end]}
  zoned:
    from: events
    operations:
      - window: {tumbling: 1d, zone: Atlantic/Azores, time: at, early: true, aggregate: *all}
      - partition_persist: {state: zoned, key: [window_start]}
  sessions:
    from: events
    operations:
      - group_by: [user]
      - window: {session: 4s, time: at, early: true, aggregate: *all}
      - partition_persist: {state: sessions, key: [user, window_start]}
