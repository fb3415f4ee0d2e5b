name: accounts-parquet

spouts:
  ledger:
    type: file
    path: ${DATA}/payments.parquet
    fields: {account: string, cents: int}

states:
  result: {}

streams:
  balances:
    from: ledger
    operations:
      - group_by: [account]
      - persistent_aggregate:
          state: result
          aggregate: {payments: count(), balance: sum(cents)}
