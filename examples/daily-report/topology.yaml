# Turns a folder of daily CSV exports into a running report of sales by month and shop.
#
# Each run reads only the files that are new, and replaces report.csv in one step.
# Exports often overlap or are sent twice, so `dedupe` counts each receipt once.
# In a crontab, leaving alone any file that may still be arriving:
#
#   15 6 * * * tridentctl run /srv/sales/topology.yaml --set SETTLE=1m
name: daily-report

spouts:
  exports:
    type: file
    path: exports/*.csv
    settle: ${SETTLE:-0s}
    fields:
      receipt: string
      day: {type: time, from: Date, format: "%d/%m/%Y"}
      shop: string
      cents: {type: int, from: Total (cents)}

states:
  sales: {}

sinks:
  report: {type: file, path: report.csv, key: [month, shop]}

streams:
  total:
    from: exports
    operations:
      - dedupe: {key: [shop, receipt], ttl: 90d}
      - each: {month: 'format_time(day, "%Y-%m")'}
      - group_by: [month, shop]
      - persistent_aggregate:
          state: sales
          aggregate: {receipts: count(), cents: sum(cents), largest: max(cents)}
      - sink: report
