-- Stands in for the live database.
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5200)
INSERT INTO orders SELECT i, 1290 + i % 40 * 100 FROM n;

INSERT INTO wishlists SELECT id, 'kettle' FROM orders WHERE id % 4 = 0;
