CREATE TABLE result AS
SELECT account, count(*) AS payments, sum(cents)::BIGINT AS balance
FROM read_parquet('payments.parquet')
GROUP BY account;
SELECT count(*) AS keys, sum(payments) AS rows FROM result;
