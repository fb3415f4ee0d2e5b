name: sessions

spouts:
  visits:
    type: file
    path: ${DATA}/visits.csv
    fields: {user: int, at: {type: time, format: unix}, pages: int}
    watermark: {field: at}

sinks:
  result: {type: file, path: "${DATA}/sessions.tridentctl.csv"}

streams:
  # The gap is longer than the input, so every session is open until the end.
  sessions:
    from: visits
    operations:
      - group_by: [user]
      - window: {session: 1h, time: at, aggregate: {visits: count(), pages: sum(pages)}}
      - sink: result
