# Raises an alert when a card is used in two countries within 10 minutes.
#
# Terminals report up to a minute out of order. `over` holds each use until the watermark
# passes it, so "the use before" goes by the time of use, not of arrival. Uses more than
# 10 minutes old are forgotten, so memory does not grow with the number of cards.
name: card-fraud

spouts:
  uses:
    type: file
    path: uses.jsonl
    fields: {card: string, at: time, country: string, cents: int}
    watermark: {field: at, delay: 1m}

sinks:
  too_late: {type: file, path: late.jsonl}

streams:
  alerts:
    from: uses
    operations:
      - filter: card != nil && country != nil
      - group_by: [card]
      - over:
          time: at
          within: 10m
          late: too_late
          aggregate: {before: last(country), before_at: last(at)}
      - filter: before != nil && before != country
      - project: [card, before, before_at, country, at]
      - sink: stdout
