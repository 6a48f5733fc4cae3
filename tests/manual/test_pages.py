"""The manual is whole: its links lead somewhere, and its lists have all that the program has."""

import re

from support import ROOT
from support.manual import BLOCK

README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").rglob("*.md"))]


def prose(page):
    return BLOCK.sub("", page.read_text())


def links(page):
    """The file and the anchor of each link within the project."""
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def names_in(path):
    return set(re.findall(r"`([^`]+)`", prose(ROOT / path)))


def test_every_link_leads_somewhere():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken, "\n".join(broken)


def test_every_page_is_in_an_index():
    indexes = [README, ROOT / "docs/sources.md", ROOT / "docs/hosted-services.md"]
    listed = {target for index in indexes for target, _ in links(index)}
    assert set(PAGES) - listed == {README}


def test_every_source_type_is_listed(toolbox):
    source = {"kind": "source", "name": "db", "type": "no-such-type"}
    built = toolbox.run("validate", config=[source]).stderr.partition("this build has ")[2].splitlines()[0]
    types = set(re.split(", | and ", built))
    assert "sqlite" in types and not types - names_in("docs/sources.md")


def test_every_prebuilt_set_is_listed():
    sets = {path.stem for path in (ROOT / "prebuilt").glob("*.yaml")}
    assert "sqlite" in sets and not sets - names_in("docs/prebuilt.md")


def test_the_architecture_names_every_layer_and_only_structs_that_exist():
    page = (ROOT / "docs/architecture.md").read_text()
    layers = {folder.name for folder in (ROOT / "src").iterdir()}
    assert not layers - set(re.findall(r"^\| `(\w+)(?:/X)?` \|", page, re.MULTILINE))
    structs = re.findall(r"^\| `(tb_\w+)` \| `(.+\.h)` \|", page, re.MULTILINE)
    assert structs
    for struct, header in structs:
        assert re.search(rf"struct {struct} \{{|\}} {struct};", (ROOT / "src" / header).read_text()), struct
