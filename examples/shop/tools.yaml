# Make the database with: sqlite3 shop.db < shop.sql
kind: source
name: shop
type: sqlite
database: ${SHOP_DATABASE:shop.db}
readOnly: true
---
kind: tool
name: search_products
type: sqlite-sql
source: shop
description: Find products by a part of their name.
statement: SELECT sku, name, price FROM products WHERE instr(lower(name), lower(?)) ORDER BY name
parameters:
  - name: text
    type: string
    description: A part of the name, such as "tea".
---
kind: tool
name: check_stock
type: sqlite-sql
source: shop
description: Tell how many units of a product are in stock.
statement: SELECT sku, name, stock FROM products WHERE sku = ?
parameters:
  - name: sku
    type: string
    description: The article number, such as "T-100".
---
kind: tool
name: list_categories
type: sqlite-sql
source: shop
description: List the categories of products, with their lowest prices.
statement: SELECT category, count(*) AS products, min(price) AS lowest_price FROM products GROUP BY category
---
kind: tool
name: my_orders
type: sqlite-sql
source: shop
description: List the customer's own orders.
statement: |
  SELECT id, name AS product, quantity, status
  FROM orders JOIN products USING (sku)
  WHERE customer_id = ?1 AND (?2 IS NULL OR status = ?2)
  ORDER BY id
parameters:
  - name: customer_id
    type: string
    description: The customer who is signed in.
    secure: true # the application sends it; the model can neither see nor set it
  - name: status
    type: string
    description: Only the orders in this state.
    required: false
    allowedValues: [pending, shipped, cancelled]
---
kind: tool
name: ask_shop
type: sqlite-execute-sql
source: shop
description: Answer a question about the customer's own orders, in SQLite's SQL.
sessionParameters:
  - {name: customer_id, type: string, description: The customer who is signed in., secure: true}
rowFilters:
  orders: customer_id = :customer_id
  products: true
hiddenColumns: [products.cost]
