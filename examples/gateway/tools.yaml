# One tenant's rows and approved writes, for any MCP client. Make the database with schema.sql.
kind: source
name: crm
type: postgres
host: ${POSTGRES_HOST:localhost}
port: ${POSTGRES_PORT:5432}
database: ${POSTGRES_DATABASE}
user: desk_agent
password: ${POSTGRES_PASSWORD}
confirmWebhook: ${APPROVALS_URL}
sessionParameters:
  - name: tenant
    type: string
    description: The customer whom the agent works for.
    boundHeader: X-Tenant-Id
    audit: value
rowFilters:
  tickets: tenant = :tenant
---
kind: tool
name: ask_crm
type: postgres-execute-sql
source: crm
description: Query this customer's tickets.
---
kind: tool
name: close_ticket
type: postgres-sql
source: crm
description: Close one of this customer's tickets.
statement: UPDATE tickets SET status = 'closed' WHERE id = $1 AND tenant = $2 RETURNING subject
parameters:
  - {name: id, type: integer, description: The ticket's id., audit: value}
  - {name: tenant, type: string, description: The same customer., boundHeader: X-Tenant-Id}
