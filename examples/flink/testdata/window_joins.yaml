# Joins and merges of windows, with each other and with tuples.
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
  words:
    from: events
    operations:
      - filter: word == "w1"
      - group_by: [user]
      - window: {tumbling: 10s, time: at, aggregate: {w1: count()}}
      - project: [user, window_start, w1]
  same_window:
    join: {streams: [tens, words], key: [user, window_start], type: left, within: 0s}
    operations:
      - sink: same_window
      - window: {tumbling: 1m, time: window_start, aggregate: {pairs: count(w1), rows: count()}}
      - sink: after_outer_join
  peaks: {from: tens, operations: [map: {user: user, n: top, window_start: window_start}]}
  at_peak:
    join: {streams: [peaks, events], key: [user, n], within: [0s, 9999ms]}
    operations:
      - map: {user: user, id: id, at: at, began: window_start}
      - sink: at_peak
  around_peak:
    join: {streams: [events, peaks], key: [user, n], within: [-12s, 3s]}
    operations:
      - window: {tumbling: 1m, time: window_start, aggregate: {rows: count()}}
      - sink: around_peak
  starts: {from: tens, operations: [map: {user: user, at: window_start}]}
  times: {from: events, operations: [project: [user, at]]}
  mixed:
    merge: [starts, times]
  mixed_windows:
    from: mixed
    operations:
      - window: {tumbling: 7s, time: at, aggregate: {rows: count()}}
      - sink: mixed_windows
  echoes: {from: events, operations: [map: {user: user, echo: at}]}
  mixed_join:
    join: {streams: [mixed, echoes], key: [user], within: [1s, 2s]}
    operations: [sink: mixed_join]
