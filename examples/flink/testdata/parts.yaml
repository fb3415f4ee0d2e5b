spouts:
  events:
    type: file
    path: events.jsonl
    fields: {id: int, user: string, at: time, n: int, x: float, word: string}

sinks:
  parquet: {type: file, path: "${SIDE}/parquet/", format: parquet, partition_by: [place, day]}
  avro: {type: file, path: "${SIDE}/avro/", format: avro, partition_by: [place, day]}
  csv: {type: file, path: "${SIDE}/csv/", format: csv, decimal: ",", header: false}

streams:
  copy:
    from: events
    operations:
      - map:
          id: id
          at: 'at + duration("7ms")'
          x: x
          total: decimal(x, 3)
          odd: n % 2 == 1
          words: '[word, user]'
          place: 'id % 3 == 0 ? nil : id % 3 == 1 ? "a/b: 5% é" : "null"'
          day: 'id < 30 ? truncate_time(at, "24h") : truncate_time(at, "1h") + duration("1h")'
      - sink: parquet
      - sink: avro
      - project: [id, at, x, total, odd]
      - sink: csv
