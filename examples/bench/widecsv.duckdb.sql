CREATE TABLE result AS
SELECT customer, count(*) AS orders, sum(amount) AS total, max(quantity) AS most
FROM read_csv('export.csv', header = true, auto_detect = false, quote = '"', escape = '"', columns = {
  c0: 'VARCHAR', c1: 'VARCHAR', c2: 'VARCHAR', c3: 'VARCHAR', customer: 'VARCHAR', c5: 'VARCHAR', c6: 'VARCHAR',
  c7: 'VARCHAR', c8: 'VARCHAR', c9: 'VARCHAR', c10: 'VARCHAR', amount: 'DOUBLE', c12: 'VARCHAR', c13: 'VARCHAR',
  c14: 'VARCHAR', c15: 'VARCHAR', c16: 'VARCHAR', quantity: 'BIGINT', c18: 'VARCHAR', c19: 'VARCHAR'})
GROUP BY ALL;
SELECT count(*) AS keys FROM result;
