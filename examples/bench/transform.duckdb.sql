COPY (
  SELECT upper(shop) AS shop, shop || '/' || product AS item, cents / 100 AS euros, if(cents > 9000, 'high', 'middle') AS band
  FROM read_csv('sales.csv', header = true, auto_detect = false, columns = {shop: 'VARCHAR', product: 'VARCHAR', cents: 'BIGINT'})
  WHERE cents >= 5000
) TO 'transform.duckdb.csv' (HEADER);
