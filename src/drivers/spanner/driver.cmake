# Spanner speaks REST through the shared HTTP client. Its PostgreSQL dialect needs the postgres driver too.
