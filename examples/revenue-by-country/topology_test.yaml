topology: topology.yaml
cases:
  - name: an edited order counts once, and a deleted one not at all
    batches:
      - customers: [{customer: 1, country: FR}]
        orders: [{id: 10, customer: 1, total: 100}, {id: 11, customer: 1, total: 30}]
      - orders:
          upsert: [{id: 10, customer: 1, total: 70}]
          delete: [{id: 11}]
    expect:
      states:
        revenue: [{country: FR, orders: 1, revenue: 70.00}]

  - name: orders wait for their customer, and move with them
    batches:
      - orders: [{id: 10, customer: 1, total: 0.10}, {id: 11, customer: 1, total: 0.20}]
      - customers: [{customer: 1, country: FR}]
      - customers: [{customer: 1, country: DE}]
    expect:
      drpc:
        - {function: revenue, args: DE, reply: [[0.30]]}
        - {function: revenue, args: FR, reply: [[null]]}
