# The first rows of each window. Many of them tie.
spouts:
  events:
    type: file
    path: events.jsonl
    fields: {id: int, user: string, at: time, n: int, x: float, word: string}
    watermark: {field: at, delay: 3s}
    parallelism: 2

streams:
  tens:
    from: events
    operations:
      - group_by: [user]
      - window: {tumbling: 10s, time: at, aggregate: {rows: count(), top: max(n)}}
  best_with_ties:
    from: tens
    operations:
      - group_by: [window_end]
      - first_n: {n: 1, sort_by: rows, descending: true, ties: true}
      - sink: best_with_ties
  least_with_ties:
    from: tens
    operations:
      - group_by: [window_start]
      - first_n: {n: 3, sort_by: top, ties: true}
      - sink: least_with_ties
  best:
    from: events
    operations:
      - group_by: [word]
      - window: {tumbling: 15s, time: at, aggregate: {rows: count()}}
      - map: {word: word, rows: rows, end: window_end}
      - group_by: [end]
      - first_n: {n: 2, sort_by: rows, descending: true}
      - sink: best
  best_sliding:
    from: events
    operations:
      - group_by: [word]
      - window: {sliding: {size: 15s, every: 5s}, time: at, aggregate: {rows: count()}}
      - group_by: [window_end]
      - first_n: {n: 3, sort_by: rows, descending: true}
      - sink: best_sliding

  visits:
    from: events
    operations:
      - group_by: [user]
      - window: {session: 4s, time: at, aggregate: {rows: count()}}
  first_visit:
    from: visits
    operations:
      - group_by: [window_end]
      - first_n: {n: 1}
      - sink: first_visit
  visits_by_start:
    from: visits
    operations:
      - window: {tumbling: 30s, time: window_start, aggregate: {windows: count(), rows: sum(rows)}}
      - sink: visits_by_start
