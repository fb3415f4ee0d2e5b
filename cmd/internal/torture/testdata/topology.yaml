on_error: rejects
batch: {max_bytes: 4KiB}

spouts:
  payments:
    type: file
    path: in/*.csv
    fields: {id: string, account: string, cents: int}
  # The warning about this spout tells the test that recovery is about to begin.
  unused: {type: sequence}

states:
  totals: {}

sinks:
  ledger: {type: file, path: ledger.csv, header: false}
  report: {type: file, path: report.csv, header: false, key: [account]}
  rejects: {type: file, path: rejects.jsonl}

streams:
  total:
    from: payments
    operations:
      - filter: 1 / cents != 0
      - sink: ledger
      - group_by: [account]
      - persistent_aggregate:
          state: totals
          aggregate: {payments: count(), balance: sum(cents)}
      - sink: report
