# Windows and periods on the clocks of zones, which change in each of these ways.
spouts:
  times:
    type: file
    path: times.jsonl
    fields: {at: time, k: int}
    watermark: {field: at}

streams:
  paris:
    from: times
    operations:
      - group_by: [k]
      - window: {tumbling: 1d, zone: Europe/Paris, time: at, aggregate: &all {rows: count(), low: min(at), high: max(at)}}
      - sink: paris
      - window: {tumbling: month, zone: America/New_York, time: window_end, aggregate: {rows: sum(rows)}}
      - sink: months_of_days
  sliding: {from: times, operations: [window: {sliding: {size: 3d, every: 1d}, zone: America/Santiago, time: at, aggregate: *all}, sink: sliding]}
  quarters_of_days: {from: times, operations: [window: {tumbling: 6h, zone: Europe/Paris, time: at, aggregate: *all}, sink: quarters_of_days]}
  hours: {from: times, operations: [window: {tumbling: 1h, zone: Europe/Paris, time: at, aggregate: *all}, sink: hours]}
  half_past: {from: times, operations: [window: {tumbling: 1h, zone: Australia/Adelaide, time: at, aggregate: *all}, sink: half_past]}
  midnight_twice: {from: times, operations: [window: {tumbling: 1d, zone: America/Havana, time: at, aggregate: *all}, sink: midnight_twice]}
  weeks: {from: times, operations: [window: {tumbling: week, time: at, aggregate: *all}, sink: weeks]}
  truncated:
    from: times
    operations:
      - each:
          havana: 'truncate_time(at, "1d", "America/Havana")'
          nuuk: 'truncate_time(at, "week", "America/Nuuk")'
          nuuk_days: 'truncate_time(at, "2d", "America/Nuuk")'
          nuuk_halves: 'truncate_time(at, "12h", "America/Nuuk")'
          quarter: 'truncate_time(at, "quarter", "Australia/Lord_Howe")'
          year: 'truncate_time(at, "year")'
          tokyo: 'truncate_time(at, "8h", "Asia/Tokyo")'
      - sink: truncated
