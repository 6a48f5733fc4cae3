"""Pipes that nobody reads, and a stdio client with many questions open: the server goes on."""

import json
import os
import threading

import pytest

from support import WAIT_TIMEOUT, tool
from support.wire import ECHO, Wire, samples_of

CAN_ASK = {"elicitation": {"form": {}}}
LONG = "x" * 50_000
FLOOD = 120  # such lines fill a pipe and its queue


@pytest.fixture
def pipe():
    reading, writing = os.pipe()
    with open(reading, "rb") as reader, open(writing, "wb") as writer:
        yield reader, writer


def flood_the_log(server):
    with Wire(server) as wire:
        for _ in range(FLOOD):
            wire.socket.sendall(f"GET /{LONG} HTTP/1.1\r\nHost: h\r\n\r\n".encode())
            assert wire.response().status == 404


@pytest.mark.builds("asan", "tsan")
def test_an_unread_log_stalls_nothing_and_its_gaps_are_counted(toolbox, sqlite, pipe):
    reader, writer = pipe
    server = toolbox.serve([sqlite.source(), ECHO], stdout=writer, stderr=writer)
    writer.close()
    flood_the_log(server)
    assert server.client().rows("echo", {"word": "a"}) == [{"word": "a"}]
    assert samples_of(server)["toolbox_log_dropped_lines_total"] > 0

    lines = []
    reading = threading.Thread(target=lambda: lines.extend(map(bytes.decode, reader)))
    reading.start()
    while not any("lines were dropped" in line for line in lines):
        server.fetch("GET", "/")
    assert server.stop() == 0
    reading.join(WAIT_TIMEOUT)
    assert all(line.endswith('"\n') for line in lines)
    dropped = sum(int(line.split('"')[1].split()[0]) for line in lines if "lines were dropped" in line)
    assert FLOOD > sum(LONG in line for line in lines) >= FLOOD - dropped


def test_a_server_whose_log_is_unread_ends_on_a_signal(toolbox, pipe):
    server = toolbox.serve([], stdout=pipe[1], stderr=pipe[1])
    flood_the_log(server)
    assert server.stop() == 0


@pytest.mark.builds("asan", "tsan")
def test_an_unread_audit_log_loses_whole_lines_and_says_so(toolbox, sqlite):
    os.mkfifo(toolbox.dir / "audit")
    reading = os.open(toolbox.dir / "audit", os.O_RDONLY | os.O_NONBLOCK)
    with open(reading, "rb", buffering=0) as reader:
        server = toolbox.serve([sqlite.source(), tool("sql", "sqlite-execute-sql")], "--audit-log=audit")
        client = server.client()
        for _ in range(FLOOD):
            assert client.rows("sql", {"sql": f"SELECT 1 AS n -- {LONG}"}) == [{"n": 1}]
        assert 0 < samples_of(server)["toolbox_audit_lost_lines_total"] < FLOOD
        assert server.stop() == 0
        assert json.loads(reader.readline())["sql"].endswith(LONG)
    assert "unable to write the audit log" in server.log and "lines are lost" in server.log


def ask_all_and_then_answer(toolbox, sqlite, count, size, asked):
    sqlite.sql("CREATE TABLE notes (body text)")
    server = toolbox.stdio([sqlite.source(writeMode="confirm"), tool("sql", "sqlite-execute-sql")])
    client = server.client(version="2025-11-25", capabilities=CAN_ASK)
    client.initialize()
    arguments = {"sql": f"INSERT INTO notes VALUES ('{'x' * size}')"}
    first = [client.exchange(client.call_message("sql", arguments)) for _ in range(count)]
    questions = [message["id"] for message in first if message.get("method") == "elicitation/create"]
    assert len(questions) == asked and all("is busy" in str(refusal) for refusal in first[asked:])

    for question in questions:
        action = "accept" if question in questions[:4] else "decline"
        assert "result" in client.exchange({"jsonrpc": "2.0", "id": question, "result": {"action": action}})
    assert sqlite.sql("SELECT count(*) FROM notes") == "4"


@pytest.mark.builds("release")
def test_stdio_reads_the_answers_to_many_open_questions(toolbox, sqlite):
    ask_all_and_then_answer(toolbox, sqlite, count=2100, size=1, asked=2048)


@pytest.mark.builds("release")
def test_stdio_reads_the_answers_to_large_open_questions(toolbox, sqlite):
    ask_all_and_then_answer(toolbox, sqlite, count=4, size=9_000_000, asked=4)


def test_stdio_reads_on_past_many_subscriptions(toolbox, sqlite):
    server = toolbox.stdio([sqlite.source(), ECHO])
    client = server.client()
    for _ in range(1100):
        client.send(client.message("subscriptions/listen", {"notifications": {"toolsListChanged": True}}))
        assert client.receive()["method"] == "notifications/subscriptions/acknowledged"
    assert client.rows("echo", {"word": "a"}) == [{"word": "a"}]
