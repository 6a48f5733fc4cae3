"""A long call tells a client that asked for it that it goes on."""

import pytest

from support import rows_of, tool
from support.bigquery import RESULTS, page
from support.wire import EventStream

READ = {"sql": "SELECT n FROM sales.orders"}


@pytest.mark.builds("asan", "tsan")
def test_a_call_with_a_token_hears_of_its_progress_and_then_gets_its_answer(toolbox, google):
    google.results = page(*range(5000))
    google.hold(RESULTS)
    config = [google.source(maxQueryResultRows=-1), tool("sql", "bigquery-execute-sql")]
    server = toolbox.serve(config, env=google.env)
    http, plain = server.client(), server.client(headers={"Accept": "application/json"})
    stdio = toolbox.stdio(config, env=google.env).client(version="2025-06-18")
    stdio.initialize()

    # These two are the older, so they would have heard first.
    silent = [
        http.send(http.call_message("sql", READ)),
        plain.send(plain.call_message("sql", READ, _meta={"progressToken": 1})),
    ]
    stdio.send(stdio.call_message("sql", READ, _meta={"progressToken": 7}))
    stream = EventStream(http.send(http.call_message("sql", READ, _meta={"progressToken": 'a"b'})))
    for listener, token in ((stream, 'a"b'), (stdio, 7)):
        note = listener.receive()
        assert (note["method"], note["params"]["progressToken"]) == ("notifications/progress", token)
        assert note["params"]["progress"] >= 5 and "id" not in note

    google.released.set()
    for listener in (stream, stdio):
        while "method" in (message := listener.receive()):
            pass
        assert len(rows_of(message["result"])) == 5000
    stream.close()
    for connection in silent:
        assert len(rows_of(http.finish(connection).json["result"])) == 5000
