CREATE TABLE result AS
SELECT url, count(*) AS hits, sum(bytes)::BIGINT AS total
FROM read_csv('downloads.csv', header = true, auto_detect = false, columns = {url: 'VARCHAR', bytes: 'BIGINT'})
GROUP BY ALL;
SELECT count(*) AS keys FROM result;
