CREATE TABLE result AS
SELECT station, count(*) AS readings, avg(temp) AS mean
FROM read_csv('small/*.csv', header = true, auto_detect = false, columns = {station: 'VARCHAR', temp: 'DOUBLE'})
GROUP BY ALL;
SELECT count(*) AS keys FROM result;
