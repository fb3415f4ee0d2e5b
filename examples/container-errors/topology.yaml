# Counts the errors of each service from the logs that Kubernetes keeps on a node. To follow a real one:
#   PODS=/var/log/pods FOLLOW=true tridentctl run topology.yaml --listen :3774
name: container-errors

spouts:
  logs:
    type: file
    # NAMESPACE_POD_UID/CONTAINER/RESTARTS.log, and its rotated copies.
    path: ${PODS:-pods}/*/*/*.log*
    follow: ${FOLLOW:-false}
    envelope: container
    # A record starts with a date, so a stack trace stays with its message.
    multiline: '^\d{4}-\d\d-\d\d '
    pattern: '^\S+ \S+ (?P<level>[A-Z]+) (?P<message>[^\n]*)\n?(?P<trace>.*)'
    fields:
      level: string
      message: string
      trace: string
      at: {meta: time}
      file: {meta: path}
    watermark: {field: at, delay: 10s, idle: 1m}

on_error: rejects

states:
  causes: {}

sinks:
  minutes: {type: file, path: minutes.csv}
  rejects: {type: file, path: rejects.jsonl}

streams:
  records:
    from: logs
    operations:
      - each: {service: 'split(file, "/")[-2]'}

  by_minute:
    from: records
    operations:
      - group_by: [service]
      - window:
          tumbling: 1m
          time: at
          aggregate: {records: count(), errors: 'sum(level == "ERROR" ? 1 : 0)'}
      - map: {minute: window_start, service: service, records: records, errors: errors}
      - sink: minutes

  by_cause:
    from: records
    operations:
      - filter: level == "ERROR"
      - each: {exception: 'capture(trace, "(?m)^([\\w.]+(?:Exception|Error))")?.[0] ?? "none"'}
      - group_by: [service, exception]
      - persistent_aggregate:
          state: causes
          aggregate: {errors: count(), last_seen: max(at), last_message: last(message)}
