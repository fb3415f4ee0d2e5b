topology: topology.yaml
cases:
  - name: a receipt that is exported twice counts once
    batches:
      - exports:
          - {receipt: "1", day: 31/01/2025, shop: York, cents: 100}
          - {receipt: "1", day: 31/01/2025, shop: Leeds, cents: 70}
      - exports:
          - {receipt: "1", day: 31/01/2025, shop: York, cents: 100}
          - {receipt: "2", day: 31/01/2025, shop: York, cents: 20}
          - {receipt: "3", day: 01/02/2025, shop: York, cents: 5}
    expect:
      sinks:
        report:
          - {month: 2025-01, shop: Leeds, receipts: 1, cents: 70, largest: 70}
          - {month: 2025-01, shop: York, receipts: 2, cents: 120, largest: 100}
          - {month: 2025-02, shop: York, receipts: 1, cents: 5, largest: 5}
