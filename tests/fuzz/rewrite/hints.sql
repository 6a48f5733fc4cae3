1SELECT main.orders.id, orders.*, sum(id) total FROM orders PARTITION (p0) USE INDEX FOR JOIN (k), people AS q TABLESAMPLE SYSTEM (5) WHERE orders.day > DATE_SUB(CURDATE(), INTERVAL 7 DAY) GROUP BY 1
