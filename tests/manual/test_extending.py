"""The code of docs/guides/adding-a-driver.md, linked into a copy of the server."""

import re
import shlex
import subprocess

import pytest

from support import find_program
from support.discovery import check_request
from support.manual import Page, Reader
from support.process import BUILDS
from support.standin import StandIn, act_as_metadata_server

pytestmark = pytest.mark.slow

BUILD = BUILDS["asan"]
GUIDE = Page("docs/guides/adding-a-driver.md")


def server_with(folder, sources):
    """Runs the build's own commands on these files. They take the place of the library's that define the same names."""
    listing = [find_program("ninja"), "-t", "commands", "toolbox"]
    commands = subprocess.run(listing, cwd=BUILD, capture_output=True, text=True, check=True).stdout.splitlines()
    compile_main = shlex.split(next(command for command in commands if command.endswith("/main.c")))
    compiler = compile_main[: compile_main.index("-MD")]
    objects = []
    for name, text in sources.items():
        (folder / name).write_text(text)
        objects.append(f"{folder / name}.o")
        subprocess.run([*compiler, "-c", folder / name, "-o", objects[-1]], cwd=BUILD, check=True)

    link = shlex.split(commands[-1].split("&&")[1])
    output = link.index("-o")
    link[output : output + 2] = [*objects, "-o", folder / "server"]
    subprocess.run(link, cwd=BUILD, check=True)
    return folder / "server"


def test_the_driver(toolbox, tmp_path):
    [driver] = GUIDE.blocks("c")
    drivers = (BUILD / "generated/drivers.c").read_text()
    drivers = drivers.replace("extern", "extern const struct tb_driver tb_folder_driver;\nextern", 1)
    drivers = drivers.replace("= {", "= {&tb_folder_driver, ")
    toolbox.binary = server_with(tmp_path, {"driver.c": driver, "drivers.c": drivers})
    Reader(toolbox).follow(GUIDE)


def test_the_rest_tool_type(toolbox, tmp_path):
    document, config = GUIDE.blocks("yaml")[:2]
    path, added = "prebuilt/types/cloud-logging.yaml", f"---\n{document}".encode()
    files = (BUILD / "generated/embedded_files.c").read_text()
    row = re.search(rf'\{{"{path}", \{{"(.*)", (\d+)\}}\}}', files)
    literal = row[1] + "".join(f"\\x{byte:02x}" for byte in added)
    files = files.replace(row[0], f'{{"{path}", {{"{literal}", {int(row[2]) + len(added)}}}}}')
    files = files.replace('index[] = "', f'index[] = "cloud-logging-admin-list-sinks {path}\\n')
    toolbox.binary = server_with(tmp_path, {"embedded_files.c": files})

    sinks = [{"name": name, "destination": f"storage.googleapis.com/{name}"} for name in ("a", "b")]
    pages = {None: {"sinks": [sinks[0] | {"filter": ""}], "nextPageToken": "2"}, "2": {"sinks": sinks[1:]}}
    with StandIn() as logging:
        logging.routes["/v2/projects/acme/sinks"] = lambda request: pages[request.query.get("pageToken")]
        env = act_as_metadata_server(logging)
        env |= {"CLOUDSDK_API_ENDPOINT_OVERRIDES_LOGGING": logging.url, "https_proxy": logging.url}
        assert toolbox.invoke("list_sinks", config=config, env=env) == sinks
        assert toolbox.invoke("list_sinks", {"limit": 1}, env=env) == sinks[:1]
        check_request("logging.v2", logging.asked("/v2/projects/acme/sinks")[0])
