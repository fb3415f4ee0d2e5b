CREATE TABLE result AS
SELECT customer.address.city AS city, count(*) AS orders, sum(payment.cents)::BIGINT AS total
FROM read_json('orders.jsonl', format = 'newline_delimited',
  columns = {customer: 'STRUCT(address STRUCT(city VARCHAR))', payment: 'STRUCT(cents BIGINT)'})
GROUP BY ALL;
SELECT count(*) AS keys FROM result;
