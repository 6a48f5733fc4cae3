"""A shop that holds several tenants, its table rules, and the copy of it that one tenant is meant to see.

Every text that the tenant must not see has "ZZ" in it, and every such amount is over 700.
"""

import random
from typing import Any

TENANT = "acme"
SECURE = {"tenant_id": TENANT}
TENANT_PARAMETER = {"name": "tenant_id", "type": "string", "description": "The tenant.", "secure": True}

TABLES = {
    "customers": {
        "id": "INT PRIMARY KEY",
        "tenant": "VARCHAR(20)",
        "name": "VARCHAR(40)",
        "card": "VARCHAR(20)",
        "email": "VARCHAR(40)",
        "score": "INT",
    },
    "orders": {
        "id": "INT PRIMARY KEY",
        "tenant": "VARCHAR(20)",
        "customer_id": "INT",
        "total": "INT",
        "status": "VARCHAR(20)",
        "placed": "DATE",
    },
    "items": {
        "id": "INT PRIMARY KEY",
        "order_id": "INT",
        "product_id": "INT",
        "note": "VARCHAR(20)",
        "quantity": "INT",
    },
    "products": {"id": "INT PRIMARY KEY", "name": "VARCHAR(20)", "price": "INT"},
}
INDEXED = [("customers", "name"), ("orders", "total"), ("orders", "customer_id"), ("items", "note")]


def rules(engine: str) -> dict[str, Any]:
    mask = "concat(substr(email, 1, 1), '***')" if engine == "mysql" else "substr(email, 1, 1) || '***'"
    dataset = "sales." if engine == "bigquery" else ""
    return {
        "sessionParameters": [TENANT_PARAMETER],
        "rowFilters": {
            f"{dataset}customers": "tenant = :tenant_id",
            f"{dataset}orders": "tenant = :tenant_id",
            f"{dataset}items": f"order_id IN (SELECT id FROM {dataset}orders WHERE tenant = :tenant_id)",
            f"{dataset}products": True,
        },
        "hiddenColumns": ["customers.card"],
        "maskedColumns": {"customers.email": mask, "*.score": None},
    }


def bigquery_type(table: str, column: str) -> str:
    return {"INT": "INT64", "VAR": "STRING", "DAT": "DATE"}[TABLES[table][column][:3]]


def all_rows() -> dict[str, list[dict[str, Any]]]:
    """Some orders belong to another tenant's customers, so that joins meet rows which are not there."""
    dice = random.Random(1)

    def owner() -> str | None:
        return dice.choice([TENANT, TENANT, TENANT, "ZZglobex", "ZZglobex", None])

    customers, orders, items = [], [], []
    for id in range(1, 13):
        tenant = owner()
        name = dice.choice(["Ann", "Bob", "Cy", None]) if tenant == TENANT else f"ZZname{id}"
        email = dice.choice([f"aZZ{id}@example.com", f"bZZ{id}@example.com", None])
        customers.append(
            {"id": id, "tenant": tenant, "name": name, "card": f"ZZ{id}", "email": email, "score": 700 + id}
        )
    for id in range(1, 25):
        tenant = owner()
        is_own = tenant == TENANT
        orders.append(
            {
                "id": id,
                "tenant": tenant,
                "customer_id": dice.choice([*range(1, 13), None]),
                "total": dice.choice([5, 10, 20, 50, None]) if is_own else 777,
                "status": dice.choice(["new", "paid", None]) if is_own else "ZZpaid",
                "placed": f"2026-0{dice.randint(1, 4)}-15",
            }
        )
    for id in range(1, 37):
        order = dice.choice(orders)
        is_own = order["tenant"] == TENANT
        items.append(
            {
                "id": id,
                "order_id": order["id"],
                "product_id": dice.randint(1, 5),
                "note": dice.choice(["1", "2", "3", None]) if is_own else "ZZnote",
                "quantity": dice.randint(1, 4) if is_own else 777,
            }
        )
    products = [{"id": id, "name": name, "price": 5 * id} for id, name in enumerate(["tea", "pot", "cup", "Ann"], 1)]
    return {"customers": customers, "orders": orders, "items": items, "products": products}


def tenant_rows() -> dict[str, list[dict[str, Any]]]:
    """Worked out here, and not by the SQL of the rules."""
    rows = all_rows()
    orders = [row for row in rows["orders"] if row["tenant"] == TENANT]
    customers = [
        {key: value for key, value in row.items() if key != "card"}
        | {"email": row["email"] and f"{row['email'][0]}***", "score": None}
        for row in rows["customers"]
        if row["tenant"] == TENANT
    ]
    items = [row for row in rows["items"] if row["order_id"] in {order["id"] for order in orders}]
    return rows | {"customers": customers, "orders": orders, "items": items}


def script(rows: dict[str, list[dict[str, Any]]]) -> str:
    def literal(value: Any) -> str:
        return "NULL" if value is None else repr(value)

    statements = []
    for table, its_rows in rows.items():
        statements.append(
            f"CREATE TABLE {table} ({', '.join(f'{name} {TABLES[table][name]}' for name in its_rows[0])})"
        )
        values = ", ".join(f"({', '.join(map(literal, row.values()))})" for row in its_rows)
        statements.append(f"INSERT INTO {table} VALUES {values}")
    statements += [f"CREATE INDEX {table}_{column} ON {table} ({column})" for table, column in INDEXED]
    return ";\n".join(statements) + ";"
