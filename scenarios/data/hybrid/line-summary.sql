-- Totals and means of the order lines that had shipped :days days before the end of the data.
SELECT li.l_linestatus AS state,
       li.l_returnflag AS returned,
       COUNT(*) AS line_count,
       AVG(li.l_discount) AS mean_discount,
       AVG(li.l_quantity) AS mean_units,
       SUM(li.l_quantity) AS units,
       AVG(li.l_extendedprice) AS mean_list_value,
       SUM(li.l_extendedprice) AS list_value,
       SUM(li.l_extendedprice * li.l_discount) AS given_away,
       SUM(li.l_extendedprice * li.l_tax) AS tax_at_list_value
FROM lineitem AS li
WHERE li.l_shipdate <= DATE '1998-12-01' - :days
GROUP BY state, returned
ORDER BY line_count DESC;
