CREATE TABLE result AS
SELECT m.route AS route, m.status::BIGINT AS status, count(*) AS hits, sum(m.bytes::BIGINT)::BIGINT AS total
FROM (SELECT regexp_extract(line, '^(\S+) \S+ \S+ \[([^\]]+)\] "(\S+) (\S+) [^"]*" (\d{3}) (\d+)',
        ['ip', 'at', 'method', 'route', 'status', 'bytes']) AS m
      FROM read_csv('access.log', header = false, auto_detect = false, delim = '\t', quote = '', escape = '', columns = {line: 'VARCHAR'}))
GROUP BY ALL;
SELECT count(*) AS keys FROM result;
