topology: topology.yaml

cases:
  - name: an order takes the price of its moment
    batches:
      - price_changes: [{item: rope, cents: 450}]
      - orders: [{item: rope, quantity: 2}]
      - price_changes: [{item: rope, cents: 500}]
      - orders: [{item: rope, quantity: 1}]
    expect:
      states:
        prices: [{item: rope, cents: 500}]
        sales: [{item: rope, sold: 3, takings: 1400}]

  - name: an order before any price takes nothing
    batches:
      - orders: [{item: lamp, quantity: 1}]
      - price_changes: [{item: lamp, cents: 1200}]
    expect:
      states:
        sales: [{item: lamp, sold: 1, takings: 0}]
