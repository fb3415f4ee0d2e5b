spouts:
  values: {type: file, path: values.jsonl, fields: {id: int}}

states:
  people:
    type: postgres
    url: ${DATABASE_URL}
    table: people
    key: [id]
    fields: {id: int, name: string, admin: bool, joined: time, weight: float, visits: int, credit: {type: decimal, scale: 2}}

sinks:
  people: {type: postgres, url: "${DATABASE_URL}", table: "${SIDE}_people", key: [id]}

streams:
  copy: {from: values, operations: [state_query: people, sink: people]}
  # PostgreSQL would put "Zoe" after "bob".
  by_name: {from: values, operations: [state_query: people, filter: name < "bob", project: [id], sink: by_name]}
  by_a_nil_time: {from: values, operations: [state_query: people, filter: '(admin ? joined : nil).Year() > 2000', project: [id], sink: admins]}
