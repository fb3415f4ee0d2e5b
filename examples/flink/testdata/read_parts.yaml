x-fields: &fields {id: int, at: time, x: float, total: {type: decimal, scale: 3}, odd: bool, words: list, place: string, day: time}

spouts:
  parquet: {type: file, path: "${SIDE}/parquet/*/*/[!.]*", format: parquet, fields: *fields}
  avro: {type: file, path: "${SIDE}/avro/*/*/[!.]*", format: avro, fields: *fields}
  csv:
    {type: file, path: "${SIDE}/csv/[!.]*", format: csv, decimal: ",", header: false, fields: {id: int, at: time, x: float, total: string, odd: bool}}

streams:
  from_parquet: {from: parquet, operations: [each: {format: '"parquet"'}, sink: stdout]}
  from_avro: {from: avro, operations: [each: {format: '"avro"'}, sink: stdout]}
  from_csv: {from: csv, operations: [sink: stdout]}
