"""The code of `replay` (wire_*), `config-check` (config_*) and `bigquery-check` (bigquery_*)."""
