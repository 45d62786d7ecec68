-- As backlog.sql, with whom to call. The three customer columns are sensitive.
SELECT c.c_name, c.c_phone, c.c_address, o.o_orderkey, o.o_shippriority, o.o_orderdate,
       SUM(li.l_extendedprice - li.l_extendedprice * li.l_discount) AS owed
FROM customer AS c
JOIN orders AS o ON o.o_custkey = c.c_custkey AND o.o_orderdate < :day
JOIN lineitem AS li ON li.l_orderkey = o.o_orderkey AND li.l_shipdate > :day
WHERE c.c_mktsegment = :segment
GROUP BY 1, 2, 3, 4, 5, 6
ORDER BY owed DESC
FETCH FIRST 10 ROWS ONLY;
