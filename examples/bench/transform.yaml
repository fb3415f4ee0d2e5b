name: transform

spouts:
  input:
    type: file
    path: ${DATA}/sales.csv
    fields: {shop: string, product: string, cents: int}

sinks:
  result: {type: file, path: "${DATA}/transform.tridentctl.csv"}

streams:
  large_sales:
    from: input
    operations:
      - filter: cents >= 5000
      - map:
          shop: upper(shop)
          item: shop + "/" + product
          euros: cents / 100
          band: 'cents > 9000 ? "high" : "middle"'
      - sink: result
