topology: topology.yaml
cases:
  - name: errors are counted by service and by the exception in their trace
    batches:
      - logs:
          - {file: pods/a/pay/0.log, at: "2026-03-01T10:00:01Z", level: INFO, message: up, trace: ""}
          - {file: pods/a/pay/0.log, at: "2026-03-01T10:00:02Z", level: ERROR, message: failed, trace: "java.io.IOException: full\n\tat A.b"}
      - logs:
          - {file: pods/b/pay/0.log, at: "2026-03-01T10:00:03Z", level: ERROR, message: refused, trace: ""}
    expect:
      sinks:
        minutes: [{minute: "2026-03-01T10:00:00Z", service: pay, records: 3, errors: 2}]
      states:
        causes:
          - {service: pay, exception: java.io.IOException, errors: 1, last_message: failed}
          - {service: pay, exception: none, errors: 1, last_message: refused}
