x-stored: &stored {id: int, at: time, x: float, total: {type: decimal, scale: 4}, odd: bool, place: string, day: time, text: {type: string, from: id}}

spouts:
  titled: {type: file, path: "saved/{one,two}[0-9].csv", fields: {shop: string, n: int}}
  loose: {type: file, path: loose.tsv, header: false, quote: none, comment: "#", short_rows: pad, fields: {a: string, b: string, n: int}}
  gzip: {type: file, path: "packed/*/*.jsonl.*", fields: {id: int, kind: string}}
  parquet: {type: file, path: "made/parquet/*/*/[!.]*", format: parquet, fields: *stored}
  avro: {type: file, path: "made/avro/*/*/[!.]*", format: avro, fields: *stored}
  arrow: {type: file, path: plain.parquet, fields: {id: int, small: int, single: float, double: float, name: string, price: {type: decimal, scale: 2}, wide: {type: decimal, scale: 4}, day: {type: time, zone: Asia/Tokyo}, ms: time, exact: {type: string, from: wide}, ns: time}}

streams:
  a: {from: titled, operations: [sink: titles]}
  b: {from: loose, operations: [sink: padded]}
  c: {from: gzip, operations: [filter: id % 1000 == 999, sink: compressed]}
  d: {from: parquet, operations: [sink: from_parquet]}
  e: {from: avro, operations: [sink: from_avro]}
  f: {from: arrow, operations: [sink: from_arrow]}
