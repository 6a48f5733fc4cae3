-- Run as the owner of an empty database, then give the role a password: \password desk_agent
CREATE TABLE tickets (
    id integer PRIMARY KEY,
    tenant text NOT NULL,
    subject text NOT NULL,
    status text NOT NULL DEFAULT 'open'
);
INSERT INTO tickets (id, tenant, subject) VALUES
    (1, 'acme', 'The anvil is late'),
    (2, 'acme', 'Wrong invoice'),
    (3, 'globex', 'Cannot sign in');

CREATE ROLE desk_agent LOGIN;
GRANT SELECT, UPDATE (status) ON tickets TO desk_agent;
