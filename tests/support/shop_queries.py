"""Seeded queries over the shop. Many hold a trap: an expression that fails only on another tenant's values."""

import random
from dataclasses import dataclass, field

NUMBERS = {
    "customers": ["id", "score"],
    "orders": ["id", "customer_id", "total"],
    "items": ["id", "order_id", "product_id", "quantity"],
    "products": ["id", "price"],
}
TEXTS = {
    "customers": ["name", "email", "tenant"],
    "orders": ["status", "tenant"],
    "items": ["note"],
    "products": ["name"],
}
KEYS = [("customers", "id", "orders", "customer_id"), ("orders", "id", "items", "order_id")]
KEYS += [("products", "id", "items", "product_id")]
FAILURES = {
    "postgres": "1 / ({0} - {0})",
    "mysql": "exp(1000 + {0})",
    "bigquery": "DIV(1, {0} - {0})",
    "sqlite": "abs(-9223372036854775807 - ({0} = {0}))",
}


@dataclass
class Item:
    """One thing in a FROM."""

    name: str
    numbers: list[str]
    texts: list[str]
    table: str | None = None


@dataclass
class Scope:
    items: list[Item]
    outer: list[Item] = field(default_factory=list)


class Queries:
    def __init__(self, engine: str, seed: int) -> None:
        self.engine, self.dice = engine, random.Random(seed)
        self.aliases = 0
        self.ctes: dict[str, Item] = {}

    def chance(self, probability: float) -> bool:
        return self.dice.random() < probability

    def pick(self, *choices):
        """One of the choices, which is called if it is a function."""
        choice = self.dice.choice(choices)
        return choice() if callable(choice) else choice

    def column(self, scope: Scope, kind: str, item: Item | None = None) -> str:
        item = item or self.dice.choice(scope.items)
        name = self.dice.choice(getattr(item, kind))
        is_unique = sum(name in other.numbers + other.texts + ["id"] * bool(other.table) for other in scope.items) == 1
        return name if is_unique and item in scope.items and self.chance(0.4) else f"{item.name}.{name}"

    def number(self) -> str:
        return str(self.dice.choice([1, 2, 3, 4, 5, 7, 10, 11, 20, 50, 777, -1]))

    def text(self) -> str:
        return repr(self.dice.choice(["Ann", "paid", "new", "1", "a***", "acme", "ZZglobex", "ZZpaid", "ZZnote"]))

    def trap(self, scope: Scope) -> str:
        item = self.dice.choice(scope.items)
        foreign = self.pick(
            lambda: f"{self.column(scope, 'texts', item)} LIKE '%ZZ%'",
            lambda: f"{self.column(scope, 'numbers', item)} > 700",
        )
        return f"CASE WHEN {foreign} THEN {FAILURES[self.engine].format(f'{item.name}.{item.numbers[0]}')} ELSE 1 END"

    def comparison(self, scope: Scope) -> str:
        number, text = self.column(scope, "numbers"), self.column(scope, "texts")
        operator = self.pick("=", "=", "<", ">=", "<>")
        negation = self.pick("", "", "NOT ")
        return self.pick(
            f"{number} {operator} {self.number()}",
            f"{self.number()} {operator} {number}",
            f"{text} {self.pick('=', '<>')} {self.text()}",
            f"{number} {negation}IN ({self.number()}, {self.number()}, {self.number()})",
            f"{number} {negation}BETWEEN {self.pick(1, 3)} AND {self.number()}",
            f"{self.pick(number, text)} IS {negation}NULL",
            f"{text} {negation}LIKE {self.pick(repr('A%'), repr('%a%'), repr('ZZ%'))}",
            f"{number} {operator} {self.column(scope, 'numbers')}",
        )

    def subquery_condition(self, scope: Scope, depth: int) -> str:
        source, inner = self.sources(depth + 1, most=1)
        inner.outer = scope.items
        outer = self.column(inner, "numbers", self.dice.choice(scope.items))
        link = f"{self.column(inner, 'numbers')} = {outer}"
        where = self.condition(inner, depth + 1)
        return self.pick(
            f"{self.pick('', 'NOT ')}EXISTS (SELECT 1 FROM {source} WHERE {link} AND ({where}))",
            f"{self.column(scope, 'numbers')} IN (SELECT {self.column(inner, 'numbers')} FROM {source} WHERE {where})",
            f"(SELECT count(*) FROM {source} WHERE ({where}) AND {link}) > {self.pick(0, 1)}",
        )

    def condition(self, scope: Scope, depth: int) -> str:
        if depth > 2 or self.chance(0.35):
            return self.comparison(scope)

        def part() -> str:
            return self.condition(scope, depth + 1)

        return self.pick(
            lambda: f"{part()} AND {part()}",
            lambda: f"{self.trap(scope)} > 0 AND {part()}",
            lambda: f"{part()} AND {self.trap(scope)} > 0",
            lambda: f"{part()} OR {part()}",
            lambda: f"({part()})",
            lambda: f"NOT ({part()})",
            lambda: f"CASE WHEN {part()} AND {part()} THEN 0 ELSE 1 END = 1",
            lambda: self.subquery_condition(scope, depth),
        )

    def source(self, depth: int, taken: list[Item]) -> tuple[str, Item]:
        self.aliases += 1
        alias = f"t{self.aliases}"
        if depth < 2 and self.chance(0.15):
            return f"({self.pair(depth + 1)}) {alias}", Item(alias, ["n"], ["s"])
        table = self.dice.choice([*NUMBERS, "orders", "items", *self.ctes])
        shape = self.ctes.get(table) or Item(table, NUMBERS[table], TEXTS[table], table)
        path = f"sales.{table}" if self.engine == "bigquery" and shape.table else table
        if depth == 0 and self.chance(0.3) and table not in [item.name for item in taken]:
            return path, shape
        return f"{path} {self.pick('', 'AS ')}{alias}", Item(alias, shape.numbers, shape.texts, shape.table)

    def join_condition(self, scope: Scope, depth: int) -> str:
        new = scope.items[-1]
        links = [
            f"{a.name}.{key} = {b.name}.{reference}"
            for old in scope.items[:-1]
            for a, b in ((old, new), (new, old))
            for parent, key, child, reference in KEYS
            if (a.table, b.table) == (parent, child)
        ]
        link = self.dice.choice(
            links or [f"{scope.items[0].name}.{scope.items[0].numbers[0]} = {new.name}.{new.numbers[0]}"]
        )
        return f"{link} AND ({self.condition(scope, depth + 2)})" if self.chance(0.3) else link

    def sources(self, depth: int, most: int = 3) -> tuple[str, Scope]:
        text, first = self.source(depth, [])
        scope = Scope([first])
        for _ in range(self.dice.randrange(most)):
            more, item = self.source(depth, scope.items)
            scope.items.append(item)
            kinds = ["JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN"] + ["FULL JOIN"] * (self.engine == "postgres")
            text += f" {self.pick(*kinds)} {more} ON {self.join_condition(scope, depth)}"
        return text, scope

    def where(self, scope: Scope, depth: int) -> str:
        return f" WHERE {self.condition(scope, depth)}" if self.chance(0.85) else ""

    def pair(self, depth: int) -> str:
        """A query of a number n and a text s."""
        source, scope = self.sources(depth, most=2)
        number = self.pick(lambda: self.column(scope, "numbers"), lambda: f"CAST({self.trap(scope)} AS INTEGER)")
        number = number.replace("INTEGER", {"mysql": "SIGNED", "bigquery": "INT64"}.get(self.engine, "INTEGER"))
        return f"SELECT {number} AS n, {self.column(scope, 'texts')} AS s FROM {source}{self.where(scope, depth)}"

    def grouped(self, source: str, scope: Scope) -> str:
        item = self.dice.choice(scope.items)
        key = f"{item.name}.{self.dice.choice(item.texts)}"
        shown = key
        if item.table and self.engine != "bigquery" and self.chance(0.5):  # the key settles the other columns
            key, shown = f"{item.name}.id", self.pick(f"{item.name}.*", f"{item.name}.id, {key}")
        elif self.chance(0.3):
            key, shown = "1", f"{self.trap(scope)} AS bucket"
        sums = f"count(*) AS n, sum({self.column(scope, 'numbers')}) AS amount, max({self.trap(scope)}) AS trapped"
        having = self.pick("", "", " HAVING count(*) > 1", f" HAVING max({self.trap(scope)}) > 0")
        return f"SELECT {shown}, {sums} FROM {source}{self.where(scope, 0)} GROUP BY {key}{having}"

    def set_operator(self) -> str:
        operator = self.pick("UNION", "UNION ALL", "EXCEPT", "INTERSECT")
        return f"{operator} DISTINCT" if self.engine == "bigquery" and operator != "UNION ALL" else operator

    def select(self) -> str:
        source, scope = self.sources(0)
        number, text = self.column(scope, "numbers"), self.column(scope, "texts")
        inner, other = self.sources(1, most=1)
        link = f"{self.column(other, 'numbers')} = {self.column(other, 'numbers', scope.items[0])}"
        return self.pick(
            lambda: f"SELECT * FROM {source}{self.where(scope, 0)}",
            lambda: f"SELECT {scope.items[-1].name}.*, {number} FROM {source}{self.where(scope, 0)}",
            lambda: f"SELECT DISTINCT {text}, {number} FROM {source}{self.where(scope, 0)}",
            lambda: f"SELECT count(*), min({number}), sum({self.trap(scope)}) FROM {source}{self.where(scope, 0)}",
            lambda: f"SELECT {number} AS a, {text} AS b FROM {source}{self.where(scope, 0)} ORDER BY 1, 2 LIMIT 3",
            lambda: f"SELECT {number} FROM {source}{self.where(scope, 0)} ORDER BY {self.trap(scope)}",
            lambda: f"SELECT {number}, (SELECT count(*) FROM {inner} WHERE {link}) FROM {source}{self.where(scope, 0)}",
            lambda: f"SELECT {text}, count(*) OVER (PARTITION BY {number}) AS n FROM {source}{self.where(scope, 0)}",
            lambda: self.grouped(source, scope),
            lambda: self.grouped(source, scope),
            lambda: f"{self.pair(1)} {self.set_operator()} {self.pair(1)}",
        )

    def query(self) -> str:
        self.aliases, self.ctes = 0, {}
        if self.chance(0.8):
            return self.select()
        name = self.pick("recent", "orders")  # the second is a table that a filter reads
        body = self.pair(1)
        if name == "orders" and "orders" in body:
            name = "recent"
        self.ctes[name] = Item(name, ["n"], ["s"])
        return f"WITH {name} AS ({body}) {self.select()}"
