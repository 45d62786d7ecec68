-- What discounts within a point of :rate cost on small order lines, in the year from :start.
SELECT SUM(li.l_discount * li.l_extendedprice) AS given_away
FROM lineitem AS li
WHERE :units > li.l_quantity
  AND li.l_discount >= :rate - 0.01
  AND li.l_discount <= :rate + 0.01
  AND li.l_shipdate BETWEEN :start AND :start + INTERVAL '12 months';
