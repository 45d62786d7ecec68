-- The ten largest orders of one market segment that were placed before :day and shipped after it.
SELECT o.o_orderkey, o.o_shippriority, o.o_orderdate,
       SUM(li.l_extendedprice - li.l_extendedprice * li.l_discount) AS owed
FROM customer AS c
JOIN orders AS o ON o.o_custkey = c.c_custkey AND o.o_orderdate < :day
JOIN lineitem AS li ON li.l_orderkey = o.o_orderkey AND li.l_shipdate > :day
WHERE c.c_mktsegment = :segment
GROUP BY 1, 2, 3
ORDER BY owed DESC
FETCH FIRST 10 ROWS ONLY;
