tools:
  execute_sql:
    type: spanner-execute-sql
    source: *source
    description: Runs one INSERT, UPDATE or DELETE on Spanner. For a query, prefer execute_sql_readonly.
  execute_sql_readonly:
    type: spanner-execute-sql
    source: *source
    description: Runs one query on Spanner and returns its rows.
    readOnly: true
  describe_schema:
    type: spanner-describe-schema
    source: *source
  list_tables:
    type: spanner-list-tables
    source: *source
  search_catalog:
    type: spanner-search-catalog
    source: *source
