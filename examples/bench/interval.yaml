name: interval

spouts:
  visits:
    type: file
    path: ${DATA}/visits.csv
    fields: {user: int, at: {type: time, format: unix}, pages: int}
    watermark: {field: at}
  purchases:
    type: file
    path: ${DATA}/purchases.csv
    fields: {user: int, bought_at: {type: time, format: unix}, cents: int}
    watermark: {field: bought_at}

states:
  result: {}

streams:
  # The range is longer than the input, so every tuple is held until the end.
  attributed:
    join: {streams: [visits, purchases], key: [user], within: [0s, 1h]}
    operations:
      - persistent_aggregate:
          state: result
          aggregate: {pairs: count(), pages: sum(pages), cents: sum(cents)}
