spouts:
  events:
    type: file
    path: events.jsonl
    fields: {id: int, user: string, at: {type: time, format: unix_ms}, word: string}
    watermark: {field: at, delay: 1s, max_ahead: 1h}
    parallelism: 2
  marks:
    type: file
    path: marks.jsonl
    fields: {word: string, marked_at: {type: time, format: unix_ms}}
    watermark: {field: marked_at}

on_error: rejects

sinks:
  rejects: {type: file, path: "${SIDE}/rejects.jsonl"}
  late_for_window: {type: file, path: "${SIDE}/late_for_window.jsonl"}
  late_for_session: {type: file, path: "${SIDE}/late_for_session.jsonl"}
  late_for_over: {type: file, path: "${SIDE}/late_for_over.jsonl"}
  late_for_join: {type: file, path: "${SIDE}/late_for_join.jsonl"}

streams:
  window:
    from: events
    operations:
      - group_by: [user]
      - window: {tumbling: 1s, time: at, late: late_for_window, aggregate: {rows: count()}}
      - sink: window
  session:
    from: events
    operations:
      - group_by: [user]
      - window: {session: 2s, time: at, late: late_for_session, aggregate: {rows: count()}}
      - sink: session
  over:
    from: events
    operations:
      - group_by: [user]
      - over: {time: at, late: late_for_over, aggregate: {before: count()}}
      - map: {rows: 1}
      - sink: over
  join:
    join: {streams: [events, marks], key: [word], type: left, within: 1s, late: late_for_join}
    operations:
      - map: {rows: 1}
      - sink: join
