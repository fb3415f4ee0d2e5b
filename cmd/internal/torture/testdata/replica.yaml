on_error: rejects
batch: {max_bytes: 4KiB, pending: 2}

spouts:
  payments:
    type: file
    path: in/*.csv
    fields: {id: string, account: string, cents: int}
  pings: {type: http, fields: {id: string}}

states:
  totals: {}
  pinged: {}

sinks:
  ledger: {type: file, path: ledger.csv, header: false}
  report: {type: file, path: report.csv, header: false, key: [account]}
  rejects: {type: file, path: rejects.jsonl}
  lake: {type: file, path: lake/, format: csv, header: false, roll: {bytes: 16KiB}}
  # table: {type: postgres, url: "${POSTGRES}", table: ledger}
  # topic: {type: kafka, brokers: ["${KAFKA}"], topic: "${TOPIC}", format: csv}

streams:
  total:
    from: payments
    operations:
      - filter: 1 / cents != 0
      - sink: ledger
      - sink: lake
      # - sink: table
      # - sink: topic
      - group_by: [account]
      - persistent_aggregate:
          state: totals
          aggregate: {payments: count(), balance: sum(cents)}
      - sink: report
  ping:
    from: pings
    operations:
      - group_by: [id]
      - persistent_aggregate: {state: pinged, aggregate: {times: count()}}
