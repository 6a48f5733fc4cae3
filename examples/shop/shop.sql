-- A wholesaler of tea and coffee. Its customers share the products, and each has orders of its own.
BEGIN;

CREATE TABLE products (
    sku TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    category TEXT NOT NULL,
    price REAL NOT NULL,
    stock INTEGER NOT NULL,
    cost REAL NOT NULL -- what the wholesaler pays, which no customer may see
);

CREATE TABLE orders (
    id INTEGER PRIMARY KEY,
    customer_id TEXT NOT NULL,
    sku TEXT NOT NULL REFERENCES products,
    quantity INTEGER NOT NULL,
    status TEXT NOT NULL,
    placed TEXT NOT NULL
);
CREATE INDEX orders_by_customer ON orders (customer_id);

INSERT INTO products VALUES
    ('T-100', 'Assam black tea', 'tea', 12.5, 140, 7.5),
    ('T-200', 'Sencha green tea', 'tea', 18, 62, 11),
    ('T-300', 'Earl Grey tea', 'tea', 14.25, 0, 8),
    ('C-100', 'Espresso beans', 'coffee', 21, 85, 13),
    ('C-200', 'Filter coffee', 'coffee', 16.5, 230, 9.5),
    ('E-100', 'Glass teapot', 'equipment', 34, 12, 19),
    ('E-200', 'Hand grinder', 'equipment', 59, 7, 36);

INSERT INTO orders VALUES
    (1, 'acme', 'T-100', 4, 'shipped', '2026-03-02'),
    (2, 'globex', 'C-100', 10, 'shipped', '2026-03-03'),
    (3, 'acme', 'E-100', 1, 'shipped', '2026-03-09'),
    (4, 'initech', 'C-200', 25, 'cancelled', '2026-03-11'),
    (5, 'globex', 'E-200', 2, 'pending', '2026-03-16'),
    (6, 'acme', 'T-200', 6, 'pending', '2026-03-18');

COMMIT;
