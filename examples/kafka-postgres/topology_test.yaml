topology: topology.yaml
cases:
  - name: paid orders add up across batches
    batches:
      - orders:
          - {product: tea, status: paid, cents: 350}
          - {product: cake, status: cancelled, cents: 400}
      - orders:
          - {product: tea, status: paid, cents: 700}
          - {product: cake, status: paid, cents: 400}
          - {}
    expect:
      sinks:
        sales_table:
          - {product: tea, orders: 2, cents: 1050}
          - {product: cake, orders: 1, cents: 400}
