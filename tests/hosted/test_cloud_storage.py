"""Cloud Storage's transfers: local paths, faults on the way, and large objects."""

import base64
import os
import random
import re
import socket

import pytest

from support import Daemon, free_port, is_listening, tool, wait_until
from support.programs import pip_bin
from support.standin import Reply, StandIn
from support.system import HOST
from support.wire import memory_of

MIB = 1 << 20
OBJECT, UPLOAD = "/storage/v1/b/files/o/a", "/upload/storage/v1/b/files/o"
NAMED = {"bucket": "files", "object": "a"}
HELLO = {"x-goog-hash": "crc32c=mnG7TA==", "x-goog-generation": "7"}


@pytest.fixture
def storage():
    with StandIn() as standin:
        standin.routes[OBJECT] = Reply(b"hello", headers=HELLO)
        standin.routes[UPLOAD] = {"contentType": "stored"}
        yield standin


@pytest.fixture
def root(tmp_path):
    """Beside it is a folder whose name starts alike, with a file that no tool may touch."""
    for name in "root", "root2":
        (tmp_path / name).mkdir()
    (tmp_path / "root2/secret").write_text("secret")
    return tmp_path / "root"


@pytest.fixture
def serve(toolbox, storage, root):
    def start(host=storage.host, umask=-1, **variables):
        env = {"PROJECT": "acme", "ALLOWED_LOCAL_ROOTS": f"[{root}]"} | variables
        env = {f"CLOUD_STORAGE_{name}": value for name, value in env.items()} | {"STORAGE_EMULATOR_HOST": host}
        return toolbox.serve(None, "--prebuilt", "cloud-storage", env=env, umask=umask)

    return start


def saving(path, **more):
    return NAMED | {"destination": str(path), "overwrite": True} | more


def broken_off(body, length, headers, status=200, then=lambda: None):
    """A route that promises `length` bytes and sends only `body`."""

    def route(request):
        lines = [f"HTTP/1.1 {status} OK", f"Content-Length: {length}", *(f"{k}: {v}" for k, v in headers.items())]
        request.connection.sendall("\r\n".join([*lines, "", ""]).encode() + body)
        then()
        request.connection.shutdown(socket.SHUT_RDWR)
        raise ConnectionError

    return route


def in_turn(*routes):
    turns = iter(routes)
    return lambda request: route(request) if callable(route := next(turns)) else route


# Local paths


def test_no_path_leads_out_of_the_roots(serve, storage, root):
    outside = root.with_name("root2")
    (root / "file-link").symlink_to(outside / "secret")
    (root / "folder-link").symlink_to(outside)
    (root / "dangling").symlink_to(outside / "new")
    (root / "loop").symlink_to("loop")
    os.mkfifo(root / "pipe")
    client = serve().client()
    refused = [outside / "secret", outside / "new", outside / "no/such", root / "file-link", root / "folder-link/new"]
    unfit = [f"{root}/../root2/secret", "root2/secret", f"{root}/a\0", f"{root}/{'a' * 5000}", f"{root}/new/"]
    unfit += [root, root / "dangling", root / "loop", root / "pipe", root / "no/such"]
    for path in refused + unfit:
        errors = [
            client.tool_error("download_object", saving(path)),
            client.tool_error("upload_object", NAMED | {"source": str(path)}),
        ]
        assert all(("must be within" in error) == (path in refused) for error in errors), (path, errors)
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"secret": "secret"}
    assert len(list(root.iterdir())) == 5 and not storage.asked(UPLOAD)


def test_links_within_the_roots_are_followed(serve, storage, root):
    (root / "v1..2").write_text("old")
    (root / "latest").symlink_to("v1..2")
    root.with_name("alias").symlink_to(root)
    client = serve(ALLOWED_LOCAL_ROOTS=f"[/no/such, {root.with_name('alias')}]").client()
    client.rows("download_object", saving(root / "latest"))
    assert (root / "latest").is_symlink() and (root / "v1..2").read_text() == "hello"
    assert client.rows("upload_object", NAMED | {"source": str(root / "v1..2")})[0]["bytes"] == 5


def test_a_folder_that_is_swapped_for_a_link_during_a_download_leads_nowhere(serve, storage, root):
    inbox, outside = root / "inbox", root.with_name("root2")
    inbox.mkdir()

    def swap(_):
        (draft,) = inbox.iterdir()
        (outside / draft.name).write_text("planted")
        inbox.rename(root / "moved")
        inbox.symlink_to(outside)
        return Reply(b"hello", headers=HELLO)

    storage.routes[OBJECT] = swap
    serve().client().rows("download_object", saving(inbox / "secret"))
    assert (outside / "secret").read_text() == "secret"
    assert {path.name: path.read_text() for path in (root / "moved").iterdir()} == {"secret": "hello"}


def test_a_tools_own_folder_confines_it_further(toolbox, storage, root):
    (root / "inbox").mkdir()
    (root / "inbox/up").symlink_to(root)
    source = {"kind": "source", "name": "db", "type": "cloud-storage", "project": "acme"}
    saver = tool("save", "cloud-storage-download-object", destination_dir=str(root / "inbox"), overwrite=False)
    client = toolbox.serve([source, saver], env={"STORAGE_EMULATOR_HOST": storage.host}).client()
    for path in "up/a", "../a", f"{root}/a":
        client.tool_error("save", NAMED | {"destination": path})
    assert client.rows("save", NAMED | {"destination": "a"})[0]["destination"] == f"{root}/inbox/a"
    assert "exists already" in client.tool_error("save", NAMED | {"destination": "a"})
    assert [path.name for path in root.iterdir()] == ["inbox"]
    assert "absolute" in toolbox.run("invoke", "save", config=[source | {"allowedLocalRoots": ["a"]}, saver]).stderr


def test_a_new_file_obeys_the_umask_and_a_replaced_one_keeps_its_mode(serve, root):
    (root / "old").touch(0o600)
    client = serve(umask=0o027).client()
    for name, mode in ("new", 0o640), ("old", 0o600):
        client.rows("download_object", saving(root / name))
        assert (root / name).stat().st_mode & 0o777 == mode


# Downloads


@pytest.mark.parametrize(
    ("route", "message"),
    [
        (Reply({"error": {"message": "No such object."}}, 404), "No such object"),
        (Reply(b"hallo", headers=HELLO), "checksum differs"),
        (broken_off(b"he", 5, {}), "failed"),
        (broken_off(b"he", 5, HELLO), "does not go on where"),
    ],
)
def test_a_failed_download_leaves_the_folder_as_it_was(serve, storage, root, route, message):
    (root / "old").write_text("precious")
    storage.routes[OBJECT] = route
    client = serve().client()
    for name in "old", "new":
        assert message in client.tool_error("download_object", saving(root / name))
    assert {path.name: path.read_text() for path in root.iterdir()} == {"old": "precious"}


def test_a_download_that_is_hung_up_on_leaves_nothing(serve, storage, root):
    storage.routes[OBJECT] = broken_off(b"he", 5, HELLO, then=storage.released.wait)
    client = serve().client()
    connection = client.send(client.call_message("download_object", saving(root / "new")))
    wait_until(lambda: [path for path in root.iterdir() if path.stat().st_size == 2])
    connection.close()
    wait_until(lambda: not list(root.iterdir()))


def test_a_file_that_appears_meanwhile_is_not_replaced(serve, storage, root):
    storage.routes[OBJECT] = lambda _: (root / "new").write_text("theirs") and Reply(b"hello")
    assert "exists already" in serve().client().tool_error("download_object", saving(root / "new", overwrite=False))
    assert {path.name: path.read_text() for path in root.iterdir()} == {"new": "theirs"}


@pytest.mark.builds("asan", "tsan")
def test_a_broken_download_goes_on_with_the_same_generation(serve, storage, root):
    storage.routes[OBJECT] = in_turn(
        broken_off(b"he", 5, HELLO),
        broken_off(b"l", 3, {"Content-Range": "bytes 2-4/5"}, 206),
        Reply(b"lo", 206, {"Content-Range": "bytes 3-4/5"}),
    )
    assert serve().client().rows("download_object", saving(root / "new"))[0]["bytes"] == 5
    assert (root / "new").read_text() == "hello"
    asked = [(request.headers["Range"], request.query.get("generation")) for request in storage.requests]
    assert asked == [(None, None), ("bytes=2-", "7"), ("bytes=3-", "7")]


def test_a_read_gives_its_range_even_if_the_service_gives_all(serve, storage):
    storage.routes[OBJECT] = Reply(
        b"hello", headers={"x-goog-stored-content-encoding": "gzip", "x-goog-hash": "crc32c=x"}
    )
    client = serve().client()
    for wanted, content in {
        "": "hello",
        "bytes=1-2": "el",
        "bytes=3-": "lo",
        "bytes=-4": "ello",
        "bytes=0-0": "h",
    }.items():
        assert client.rows("read_object", NAMED | {"range": wanted})[0]["content"] == content
        assert storage.requests[-1].headers["Range"] == (wanted or None)
    storage.routes[OBJECT] = broken_off(b"a", 8 * MIB + 1, {}, then=storage.released.wait)
    assert "read a smaller 'range'" in client.tool_error("read_object", NAMED)


# Uploads


class Session:
    """A resumable upload. `faults` maps the number of a chunk's request to a Reply, or to how many bytes are kept."""

    def __init__(self, faults=None):
        self.faults, self.stored, self.count = faults or {}, b"", 0

    def __call__(self, request):
        if request.method == "POST":
            return Reply(headers={"Location": "http://127.0.0.1:1/elsewhere?upload_id=u"})
        assert request.query == {"upload_id": "u"}
        first, _, total = map(int, re.findall(r"\d+", request.headers["Content-Range"]))
        self.count += 1
        fault = self.faults.get(self.count)
        if isinstance(fault, Reply):
            return fault
        assert first == len(self.stored)
        self.stored += request.body[:fault]
        return {} if len(self.stored) == total else Reply(b"", 308, {"Range": f"bytes=0-{len(self.stored) - 1}"})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("faults", "message"),
    [
        ({1: 256 << 10, 2: Reply(status=503), 4: 1000}, None),
        ({2: Reply(b"", 308)}, "does not advance"),
        ({1: Reply({})}, "the outcome is unknown"),
        ({3: Reply({"error": {"message": "Bad checksum."}}, 400)}, "Bad checksum"),
    ],
)
def test_a_large_upload_is_whole_or_an_error(serve, storage, root, faults, message):
    content = random.Random(1).randbytes(16 * MIB + 5)
    (root / "big").write_bytes(content)
    storage.routes[UPLOAD] = session = Session(faults)
    client, arguments = serve().client(), NAMED | {"source": str(root / "big")}
    if message:
        assert message in client.tool_error("upload_object", arguments)
    else:
        assert client.rows("upload_object", arguments)[0]["bytes"] == len(content)
        assert session.stored == content


def test_an_upload_has_its_checksum_and_a_fitting_type(serve, storage, root):
    server = serve()
    client = server.client()
    for name, content, kind in ("a.PNG", b"", "image/png"), ("a", b"\xff", "application/octet-stream"):
        (root / name).write_bytes(content)
        client.rows("upload_object", NAMED | {"source": str(root / name)})
        assert f"Content-Type: {kind}\r\n\r\n".encode() + content + b"\r\n--" in storage.requests[-1].body
    client.rows("write_object", NAMED | {"content": "123456789"})
    assert base64.b64encode(bytes.fromhex("e3069283")) in storage.requests[-1].body  # the standard's check value
    client.rows("write_object", NAMED | {"content": "\n<!DOCTYPE html><p>é"})
    assert b"text/html" in storage.requests[-1].body
    assert "control" in client.tool_error("write_object", NAMED | {"content": "", "content_type": "a\r\nb: c"})


# Guards


def test_nothing_is_written_without_leave(serve, storage, root):
    (root / "old").write_text("precious")
    calls = {
        "download_object": saving(root / "old"),
        "upload_object": NAMED | {"source": str(root / "old")},
        "write_object": NAMED | {"content": "a"},
        "delete_object": NAMED,
        "move_object": {"bucket": "files", "source_object": "a", "destination_object": "b"},
        "copy_object": {
            "source_bucket": "files",
            "source_object": "a",
            "destination_bucket": "files",
            "destination_object": "b",
        },
        "create_bucket": {"bucket": "files"},
        "delete_bucket": {"bucket": "files"},
    }
    asking, listing = serve(WRITE_MODE="confirm").client(), serve(ALLOWED_BUCKETS="[other]").client()
    assert set(asking.tools()) - set(serve(READONLY="true").client().tools()) == set(calls)
    for name, arguments in calls.items():
        assert "confirm" in asking.tool_error(name, arguments)
    reads = dict.fromkeys(("read_object", "get_object_metadata"), NAMED)
    reads |= {name: {"bucket": "files"} for name in ("list_objects", "get_bucket_metadata", "get_bucket_iam_policy")}
    for name, arguments in (calls | reads).items():
        assert "is not allowed" in listing.tool_error(name, arguments)
    for name in "..", ".", "":
        assert "cannot be empty" in listing.tool_error("read_object", {"bucket": "other", "object": name})
    assert not storage.requests and (root / "old").read_text() == "precious"


@pytest.mark.slow
@pytest.mark.builds("release")
def test_memory_does_not_grow_with_an_object(serve, storage, root):
    """It prints the manual's figures."""
    size, block = 1024 * MIB, bytes(MIB)

    def stream(request):
        request.connection.sendall(f"HTTP/1.1 200 OK\r\nContent-Length: {size}\r\n\r\n".encode())
        for _ in range(size // MIB):
            request.connection.sendall(block)
        raise ConnectionError

    def swallow(request):
        storage.requests.clear()
        if request.method == "POST":
            return Reply(headers={"Location": "/?upload_id=u"})
        last = int(re.findall(r"\d+", request.headers["Content-Range"])[1])
        return {} if last == size - 1 else Reply(b"", 308, {"Range": f"bytes=0-{last}"})

    server = serve()
    client = server.client()
    client.rows("download_object", saving(root / "big"))
    before = memory_of(server, "VmHWM")
    storage.routes |= {OBJECT: stream, UPLOAD: swallow}
    calls = {"download_object": saving(root / "big"), "upload_object": NAMED | {"source": str(root / "big")}}
    for name, arguments in calls.items():
        assert client.rows(name, arguments)[0]["bytes"] == size
        peak = memory_of(server, "VmHWM")
        print(f"{name}: the peak was {before / MIB:.1f} MiB, and is {peak / MIB:.1f} MiB")
        assert peak - before < 16 * MIB
    (root / "big").unlink()


@pytest.mark.slow
def test_objects_go_through_an_emulator_unchanged(serve, root, tmp_path):
    port = free_port()
    program = pip_bin("gcp-storage-emulator==2026.7.19") / "gcp-storage-emulator"
    command = [program, "start", "--host", HOST, "--port", port, "--in-memory"]
    with Daemon(command, tmp_path / "emulator.log", lambda: is_listening(port), cwd=tmp_path):
        client = serve(f"{HOST}:{port}").client()

        def call(name, **arguments):
            return client.rows(name, {"bucket": "files"} | arguments)[0]

        assert call("create_bucket")["metadata"]["Name"] == "files"
        assert call("get_bucket_metadata")["Name"] == "files"
        assert call("get_bucket_iam_policy") == {"bucket": "files", "bindings": []}
        assert [bucket["Name"] for bucket in client.rows("list_buckets")[0]["buckets"]] == ["files"]
        assert call("write_object", object="notes/é 1.txt", content="héllo\r\n")["bytes"] == 8
        assert call("read_object", object="notes/é 1.txt")["content"] == "héllo\r\n"
        assert call("read_object", object="notes/é 1.txt", range="bytes=1-2")["content"] == "é"
        for size in 1, 8 * MIB - 1, 8 * MIB, 17 * MIB:
            content = random.Random(size).randbytes(size)
            (root / "sent").write_bytes(content)
            assert call("upload_object", object="data", source=str(root / "sent"))["bytes"] == size
            assert call("get_object_metadata", object="data")["Size"] == size
            call("download_object", object="data", destination=str(root / "back"), overwrite=True)
            assert (root / "back").read_bytes() == content
        copy = {"source_bucket": "files", "source_object": "data", "destination_bucket": "files"}
        assert client.rows("copy_object", copy | {"destination_object": "copy"})[0]["bytes"] == 17 * MIB
        listed = call("list_objects", delimiter="/")
        assert (sorted(item["Name"] for item in listed["objects"]), listed["prefixes"]) == (
            ["copy", "data"],
            ["notes/"],
        )
        for name in "copy", "data", "notes/é 1.txt":
            call("delete_object", object=name)
        assert call("delete_bucket")["deleted"]
