CREATE TABLE result AS
SELECT station, count(*) AS readings, min(temp) AS low, avg(temp) AS mean, max(temp) AS high
FROM read_parquet('readings.parquet')
GROUP BY station;
SELECT count(*) AS keys, sum(readings) AS rows FROM result;
