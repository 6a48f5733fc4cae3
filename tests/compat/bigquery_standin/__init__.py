"""A scripted loopback stand-in for the BigQuery REST API and Google's token endpoint.

It evaluates no SQL. A `Script` says what a dry run reports and what a job yields; a
`Record` keeps what the client sent. `bigquery-check` documents the script's keys.

Any correct client is served: jobs.query or jobs.insert; jobs.get, getQueryResults or
tabledata.list; every timestamp format; paths with or without `/bigquery/v2`; sessions
made by a dry or a real job and validated before use or not. `SELECT 1` and
`CALL BQ.ABORT_SESSION()` count as session housekeeping: they always succeed in a live
session and are not recorded as queries, so no case may use either as its own text.

It is also the process's proxy and metadata server, and refuses to act as either.
"""

from bigquery_standin.catalog import ACCOUNT, PROJECT
from bigquery_standin.script import Json, Record, Script
from bigquery_standin.service import StandIn
from bigquery_standin.tokens import Key

__all__ = ["ACCOUNT", "PROJECT", "Json", "Key", "Record", "Script", "StandIn"]
