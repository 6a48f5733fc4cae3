"""What a new user types first works as it is written."""

from support.manual import Page, Reader


def test_the_tutorial(toolbox):
    reader = Reader(toolbox)
    reader.follow(Page("docs/tutorial.md"))
    assert reader.server.fetch("GET", "/ui").status == 200
