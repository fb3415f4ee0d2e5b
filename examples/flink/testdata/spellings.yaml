on_error: rejects

spouts:
  ints: {type: file, path: numbers.tsv, header: false, fields: {id: string, v: int}}
  floats: {type: file, path: numbers.tsv, header: false, fields: {id: string, v: float}}
  decimals: {type: file, path: numbers.tsv, header: false, fields: {id: string, v: {type: decimal, scale: 2}}}
  bools: {type: file, path: numbers.tsv, header: false, fields: {id: string, v: bool}}
  german: {type: file, path: numbers.tsv, header: false, decimal: ",", thousands: ".", fields: {id: string, v: {type: decimal, scale: 3}}}
  seconds: {type: file, path: unix.tsv, header: false, fields: {id: string, v: {type: time, format: unix}, ms: {type: time, format: unix_ms}}}
  iso: {type: file, path: times.tsv, header: false, fields: {id: string, v: time}}
  paris: {type: file, path: times.tsv, header: false, fields: {id: string, v: {type: time, zone: Europe/Paris}}}
  named: {type: file, path: formatted.tsv, header: false, fields: {id: string, v: {type: time, format: "%d/%b/%Y:%H:%M:%S %z"}}}
  packed: {type: file, path: formatted.tsv, header: false, fields: {id: string, v: {type: time, format: "%y%m%d %H%M.%f", zone: America/New_York}}}

sinks:
  rejects: {type: file, path: "${SIDE}-rejects.jsonl"}

streams:
  a: {from: ints, operations: [sink: int]}
  b: {from: floats, operations: [each: {v: "v == 0 ? nil : v / 1e30"}, sink: float]} # so that both engines write an exponent
  c: {from: decimals, operations: [sink: decimal]}
  d: {from: bools, operations: [sink: bool]}
  e: {from: german, operations: [sink: marks]}
  f: {from: seconds, operations: [sink: unix]}
  g: {from: iso, operations: [sink: time]}
  h: {from: paris, operations: [sink: zoned]}
  i: {from: named, operations: [sink: month]}
  j: {from: packed, operations: [sink: padded]}
