"""What a new user types first works as it is written."""

from support import HOST
from support.manual import Page, Reader
from support.postgres import new_role


def test_the_tutorial(toolbox):
    reader = Reader(toolbox)
    reader.follow(Page("docs/tutorial.md"))
    assert reader.server.fetch("GET", "/ui").status == 200


def test_the_readmes_first_answer(toolbox, postgres):
    login = new_role(postgres, "agent")
    postgres.sql(f"""
        CREATE TABLE orders (id int PRIMARY KEY, customer text, total numeric);
        INSERT INTO orders VALUES (1, 'acme', 100), (2, 'acme', 40), (3, 'globex', 2.5);
        ANALYZE orders;
        GRANT SELECT, DELETE ON orders TO {login["user"]}""")
    url = f"{login['user']}@{HOST}:{postgres.server.port}/{postgres.name}"
    Reader(toolbox, {"PGPASSWORD": login["password"]}).follow(Page("README.md", {"agent@localhost/shop": url}))
