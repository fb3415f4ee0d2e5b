topology: topology.yaml
cases:
  - name: the last event for an id wins
    batches:
      - changes:
          - {op: c, new_id: 1, name: Ann, plan: free}
          - {op: c, new_id: 2, name: Bob, plan: free}
          - {op: c, new_id: 3, name: Cho, plan: free}
      - changes:
          - {op: u, old_id: 1, new_id: 1, name: Ann, plan: pro}
          - {op: d, old_id: 2}
          - {op: d, old_id: 3}
          - {op: c, new_id: 3, name: Cho, plan: team}
    expect:
      states:
        customers: [{id: 1, plan: pro}, {id: 3, plan: team}]
      drpc:
        - {function: customer, args: "1", reply: [[Ann, pro]]}
        - {function: customer, args: "2", reply: [[null, null]]}
