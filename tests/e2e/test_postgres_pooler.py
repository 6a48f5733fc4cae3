"""PgBouncer in transaction mode changes nothing: a call runs its own statement, in the session it logged in with."""

from concurrent.futures import ThreadPoolExecutor

from support import tool
from support.pgbouncer import PgBouncer

ID = [{"name": "id", "type": "integer"}]
ORDERS = "CREATE TABLE orders AS SELECT generate_series(1, 300) AS id"
GET = tool("get", "postgres-sql", statement="SELECT id FROM orders WHERE id = $1", parameters=ID)
REMOVE = tool("remove", "postgres-sql", statement="DELETE FROM orders WHERE id = $1", parameters=ID)


def test_two_processes_on_one_server_connection_each_run_their_own_statement(toolbox, postgres):
    postgres.sql(ORDERS)
    with PgBouncer(postgres.server, default_pool_size=1) as pooler:
        one, other = (toolbox.serve([pooler.front(postgres).source(), GET, REMOVE]).client() for _ in range(2))
        assert one.rows("get", {"id": 1}) == [{"id": 1}]
        assert other.rows("remove", {"id": 3}) == []
        assert one.rows("get", {"id": 2}) == [{"id": 2}]
    assert postgres.sql("SELECT id FROM orders WHERE id < 5 ORDER BY id").split() == ["1", "2", "4"]


def test_many_callers_each_run_their_own_statement(toolbox, postgres, pgbouncer):
    postgres.sql(ORDERS)
    client = toolbox.serve([pgbouncer.front(postgres).source(), GET, REMOVE]).client()
    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(lambda n: client.rows("get" if n % 3 else "remove", {"id": n}), range(1, 301)))
    assert answers == [[{"id": n}] if n % 3 else [] for n in range(1, 301)]
    assert postgres.sql("SELECT count(*), count(*) FILTER (WHERE id % 3 = 0) FROM orders") == "200\t0"
