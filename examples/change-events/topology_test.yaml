topology: topology.yaml
cases:
  - name: the last event for an id wins
    batches:
      - changes:
          - {id: 1, name: Ann, plan: free}
          - {id: 2, name: Bob, plan: free}
          - {id: 3, name: Cho, plan: free}
      - changes:
          delete: [{id: 2}, {id: 3}]
          upsert: [{id: 1, name: Ann, plan: pro}, {id: 3, name: Cho, plan: team}]
    expect:
      states:
        customers: [{id: 1, plan: pro}, {id: 3, plan: team}]
      drpc:
        - {function: customer, args: "1", reply: [[Ann, pro]]}
        - {function: customer, args: "2", reply: [[null, null]]}
