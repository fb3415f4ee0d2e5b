spouts:
  exports:
    type: file
    path: exports/**/*.csv
    fields:
      shop: string
      day: {type: time, from: Date, format: "%d/%m/%Y", zone: Europe/Paris}
      cents: {type: int, from: Total (cents)}
      paid: bool
  plain:
    type: file
    path: plain.tsv
    header: false
    fields: {n: int, x: float, at: {type: time, format: unix_ms}}
  text: {type: file, path: lines.txt}
  log:
    type: file
    path: access.log
    pattern: '^(?P<client>\S+) \[(?P<at>[^\]]+)\] (GET|POST) (?P<path>\S+) (?:(?P<status>\d+)|-)$'
    fields: {client: string, at: {type: time, format: "%d/%m/%Y:%H:%M:%S %z"}, path: string, status: int}
  nested:
    type: file
    path: nested.jsonl
    fields:
      id: {type: int, from: user.id}
      name: {type: string, from: user.name.first}
      at: time
      n: int
      s: string
      ok: bool
      unix: {type: time, format: unix}
  "a`b\n; */ it's": {type: file, path: "it's a 100%.jsonl", fields: {"x` FROM y; --": string, 'é"\': int, select: int}}

sinks:
  as_csv: {type: file, path: "${SIDE}/exports.csv", header: false}
  as_tsv: {type: file, path: "${SIDE}/log.tsv", header: false}
  as_lines: {type: file, path: "${SIDE}/lines.txt", format: lines}

streams:
  from_csv: {from: exports, operations: [sink: csv, sink: as_csv]}
  from_tsv: {from: plain, operations: [sink: tsv]}
  from_lines: {from: text, operations: [sink: lines, sink: as_lines]}
  from_regex: {from: log, operations: [sink: regex, sink: as_tsv]}
  "s\n'; -- \"":
    from: "a`b\n; */ it's"
    operations:
      - each: {"`": '$env["x` FROM y; --"] + "'');\n\\ $1"', t: select}
      - explode: {element: 'split($env["`"], "''")'}
      - dedupe: {key: [element, 'é"\']}
      - sink: odd_names
  from_jsonl: {from: nested, operations: [sink: jsonl]}
