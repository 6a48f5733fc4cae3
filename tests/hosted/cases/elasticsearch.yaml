source: {type: elasticsearch, addresses: [$URL], username: elastic, password: "p:é"}
ignore: [GET /]
uncompared: [filter_path, format]
shared:
  - &product {X-Elastic-Product: Elasticsearch}  # without it, its makers' client refuses the server
  - &one_row {$headers: *product, $body: {columns: [{name: n, type: long}], values: [[1]]}}
  - &read_only {why: ES|QL cannot write., annotations: {readOnlyHint: true}}
replies:
  GET /: {$headers: *product, $body: {name: node-1, version: {number: 9.1.0}}}
  POST /_query: *one_row
cases:
  - type: elasticsearch-execute-esql
    required: {query: FROM all_types}
    ours: *read_only
    replies:
      POST /_query:
        $headers: *product
        $text: |
          {"is_partial": false, "columns": [
            {"name": "null", "type": "null"}, {"name": "boolean", "type": "boolean"},
            {"name": "integer", "type": "integer"}, {"name": "long", "type": "long"},
            {"name": "unsigned_long", "type": "unsigned_long"}, {"name": "double", "type": "double"},
            {"name": "counter_long", "type": "counter_long"}, {"name": "counter_integer", "type": "counter_integer"},
            {"name": "counter_double", "type": "counter_double"}, {"name": "keyword", "type": "keyword"},
            {"name": "a.text", "type": "text"}, {"name": "@timestamp", "type": "date"},
            {"name": "date_nanos", "type": "date_nanos"}, {"name": "ip", "type": "ip"},
            {"name": "version", "type": "version"}, {"name": "geo_point", "type": "geo_point"},
            {"name": "geo_shape", "type": "geo_shape"}, {"name": "cartesian_point", "type": "cartesian_point"},
            {"name": "cartesian_shape", "type": "cartesian_shape"}, {"name": "dense_vector", "type": "dense_vector"},
            {"name": "aggregate_metric_double", "type": "aggregate_metric_double"},
            {"name": "_source", "type": "_source"}, {"name": "COUNT(\"values\":[)", "type": "unsupported"}],
           "values": [
            [null, true, -2147483648, -9223372036854775808, 18446744073709551615, 1.7976931348623157E308,
             9007199254740993, 7, 0.1, "é \"],[\\ \u0000 😀", "<b>", "2025-01-07T10:00:00.120Z",
             "2025-01-07T10:00:00.123456789Z", "::1", "1.2.3-rc", "POINT (1.5 -2.5)", "LINESTRING (0.0 0.0, 1.0 1.0)",
             "POINT (3.0 4.0)", "POLYGON ((0.0 0.0, 1.0 0.0, 1.0 1.0, 0.0 0.0))", [0.5, -1.0E-7],
             "{\"min\":1.0,\"max\":2.0}", {"values": [[1]], "b": {"c": null}}, null],
            [null, [true, false], [1, 2], null, null, "NaN", null, null, null, ["a", ""], "", null,
             null, null, null, null, null, null, null, null, null, {}, null]]}
  - type: elasticsearch-execute-esql
    fields: {format: json}
    source: {username: "", password: "", apikey: a2V5}
    required: {query: FROM empty}
    ours: *read_only
    replies: {POST /_query: {$headers: *product, $body: {columns: [{name: n, type: long}], values: []}}}
  - type: elasticsearch-esql
    fields: {query: ROW n = 1, timeout: 5}
  - type: elasticsearch-esql
    fields:
      query: FROM orders | WHERE who == ?who AND id == ?id AND total > ?total AND paid == ?paid AND note == ?note
      parameters:
        - {name: who, type: string}
        - {name: id, type: integer}
        - {name: total, type: float}
        - {name: paid, type: boolean}
        - {name: note, type: string, required: false}
    required: {who: '" OR true | é', id: 9007199254740991, total: 0.1, paid: false}
    optional: {note: ""}
  - type: elasticsearch-esql
    fields:
      query: ROW n = MV_COUNT(?tags)
      parameters: [{name: tags, type: array, items: {name: tag, type: string, description: A tag.}}]
    required: {tags: [a]}
    ours: {why: Upstream refuses arrays., requests: [POST /_query], result: [[{n: 1}]]}
  - type: elasticsearch-execute-esql
    required: {query: FROM nothing}
    replies:
      POST /_query:
        $status: 400
        $headers: *product
        $body: {error: {type: verification_exception, reason: "Unknown index [nothing]"}, status: 400}
    ours: {<<: *read_only, why: Upstream gives the error as a result., fails: "Unknown index [nothing]"}
  - type: elasticsearch-execute-esql
    required: {query: FROM half_down}
    replies:
      POST /_query: {$headers: *product, $body: {is_partial: true, columns: [{name: n, type: long}], values: [[1]]}}
    ours:
      <<: *read_only
      why: Upstream does not say that shards failed.
      result:
        - - {n: 1}
          - _truncated:
              rows: 1
              limit: partialResults
              notice: Some shards or clusters did not answer, so rows may be missing and totals too low.
