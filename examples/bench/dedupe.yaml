name: dedupe

spouts:
  ledger:
    type: file
    path: ${DATA}/payments.csv
    fields: {account: string, cents: int}

states:
  result: {}

streams:
  first_payments:
    from: ledger
    operations:
      - dedupe: {key: [account]}
      - persistent_aggregate:
          state: result
          aggregate: {accounts: count(), cents: sum(cents)}
