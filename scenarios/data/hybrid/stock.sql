-- The parts that make up over a millionth of the stock that one country's suppliers hold.
SELECT stock.ps_partkey AS part, SUM(stock.ps_availqty * stock.ps_supplycost) AS worth
FROM partsupp AS stock
JOIN supplier AS s ON s.s_suppkey = stock.ps_suppkey
JOIN nation AS n ON n.n_nationkey = s.s_nationkey AND n.n_name = :country
GROUP BY part
HAVING 1000000 * worth > (
  SELECT SUM(everything.ps_availqty * everything.ps_supplycost)
  FROM partsupp AS everything
  JOIN supplier AS s2 ON s2.s_suppkey = everything.ps_suppkey
  JOIN nation AS n2 ON n2.n_nationkey = s2.s_nationkey AND n2.n_name = :country
)
ORDER BY worth DESC;
