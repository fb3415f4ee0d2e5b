name: accounts-drpc

spouts:
  ledger:
    type: file
    path: ${DATA}/payments.csv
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

  lookup:
    drpc: lookup
    operations:
      - map: {account: args}
      - state_query: result
