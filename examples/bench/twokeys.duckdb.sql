CREATE TABLE result AS
SELECT shop, product, count(*) AS sales, sum(cents)::BIGINT AS total
FROM read_csv('sales.csv', header = true, auto_detect = false, columns = {shop: 'VARCHAR', product: 'VARCHAR', cents: 'BIGINT'})
GROUP BY ALL;
SELECT count(*) AS keys FROM result;
