# Error rate and p99 latency for each route and minute, and the busiest clients on demand.
#
# The input is nginx's combined log format with $request_time added at the end. A server
# writes a line when the request ends, so lines are a little out of order: the watermark
# waits 10 s for them, and anything later goes to late.jsonl.
#
# For live logs, which may rotate:
#   tridentctl run topology.yaml --set LOGS='/var/log/nginx/access.log*' --set FOLLOW=true --listen :3774
#   curl localhost:3774/drpc/top_clients
name: access-log

spouts:
  requests:
    type: file
    path: ${LOGS:-logs/*.log}
    follow: ${FOLLOW:-false}
    pattern: '^(?P<client>\S+) \S+ \S+ \[(?P<at>[^\]]+)\] "\S+ (?P<path>[^ ?"]*)[^"]*" (?P<status>\d+) .* (?P<seconds>[\d.]+)$'
    fields:
      client: string
      at: {type: time, format: "%d/%b/%Y:%H:%M:%S %z"}
      path: string
      status: int
      seconds: float
    watermark: {field: at, delay: 10s, idle: 1m, max_ahead: 1h}

on_error: rejects

states:
  clients: {}

sinks:
  minutes: {type: file, path: minutes.csv}
  late: {type: file, path: late.jsonl}
  rejects: {type: file, path: rejects.jsonl}

streams:
  by_minute:
    from: requests
    operations:
      # /orders/1041 and /orders/77 are one route.
      - each:
          route: 'join(map(split(path, "/"), # matches "^[0-9]+$" ? ":id" : #), "/")'
      - group_by: [route]
      - window:
          tumbling: 1m
          time: at
          late: late
          aggregate:
            requests: count()
            error_rate: 'avg(status >= 500 ? 1 : 0)'
            p99_seconds: quantile(seconds, 0.99)
      - map: {minute: window_start, route: route, requests: requests, error_rate: error_rate, p99_seconds: p99_seconds}
      - sink: minutes

  by_client:
    from: requests
    operations:
      - group_by: [client]
      - persistent_aggregate:
          state: clients
          aggregate: {requests: count()}

  top_clients:
    drpc: top_clients
    operations:
      - state_query: {state: clients, scan: true}
      - first_n: {n: 3, sort_by: requests, descending: true}
      - project: [client, requests]
