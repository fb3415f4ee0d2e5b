on_error: rejects

spouts:
  json:
    type: file
    path: bad.jsonl
    fields: {id: int, at: time, s: string, sku: {type: string, from: "items[0].sku"}, n: {type: int, from: a.n}}
    watermark: {field: at, delay: 1s}
  csv: {type: file, path: "bad*.csv", nil_values: [N/A], fields: {n: int, s: string, file: {meta: path}}}
  log: {type: file, path: bad.log, pattern: '^(?P<level>[A-Z]+) (?:n=(?P<n>\S+)|(?P<n>\d+))?', fields: {level: string, n: int}}
  pairs: {type: file, path: bad.logfmt, fields: {n: int, msg: string, hot: bool}}

sinks:
  rejects: {type: file, path: "${SIDE}-rejects.jsonl"}

streams:
  windows:
    from: json
    operations:
      - group_by: [s, sku]
      - window: {tumbling: 1m, time: at, aggregate: {rows: count(), parts: sum(100 % n)}}
      - sink: windows
  cells:
    from: csv
    operations:
      - sink: cells
      - filter: 12 / n > 1
      - each: {big: n * 4000000000000000000, whole: 'int(s ?? "0")'}
      - filter: big > 0
      - sink: computed
  days:
    from: csv
    operations:
      - map: {day: 'parse_time(s, "%F")'}
      - sink: days
  lines: {from: log, operations: [sink: matches]}
  logfmt: {from: pairs, operations: [sink: logfmt]}
