# Calls of Cloud SQL's extension vector_assist, which plans and sets up vector search.

name: vector-assist-define-spec
type: postgres-sql
description: >-
  Plans vector search for a table, and gives the SQL steps that would set it up. Start here. What you leave out gets a
  default that suits the table.
annotations: {readOnlyHint: false}
reachesAnyTable: true
parameters:
  - &some_spec {name: spec_id, type: string, required: false, description: The spec's id.}
  - &table {name: table_name, type: string, description: The table.}
  - &schema {name: schema_name, type: string, required: false, description: The table's schema.}
  - &vectors {name: vector_column_name, type: string, required: false, description: The column of vectors.}
  - &texts {name: text_column_name, type: string, required: false, description: The column of text to search.}
  - &index {name: vector_index_type, type: string, required: false, description: "hnsw, ivfflat or scann."}
  - &exist {name: embeddings_available, type: boolean, required: false, description: The vectors exist already.}
  - &count {name: num_vectors, type: integer, required: false, description: How many vectors to expect.}
  - &size {name: dimensionality, type: integer, required: false, description: How many numbers a vector has.}
  - &model {name: embedding_model, type: string, required: false, description: The model that makes the vectors.}
  - &filtered
    name: prefilter_column_names
    type: array
    required: false
    description: The columns that searches will filter by.
    items: &column_item {name: column, type: string, description: A column.}
  - &distance {name: distance_func, type: string, required: false, description: "cosine, ip, l2 or l1."}
  - &packing {name: quantization, type: string, required: false, description: "none, halfvec or bit."}
  - &memory {name: memory_budget_kb, type: integer, required: false, description: Memory for building the index.}
  - &recall {name: target_recall, type: float, required: false, description: "The recall to aim for, from 0 to 1."}
  - &wanted {name: target_top_k, type: integer, required: false, description: How many rows a search will want.}
  - &tune {name: tune_vector_index, type: boolean, required: false, description: Tune the index automatically.}
statement: |
  SELECT recommendation_id, vector_spec_id, table_name, schema_name, query, recommendation, applied, modified, created_at
  FROM vector_assist.define_spec(
    spec_id => $1::text, table_name => $2::text, schema_name => $3::text, vector_column_name => $4::text,
    text_column_name => $5::text, vector_index_type => $6::text, embeddings_available => $7::boolean,
    num_vectors => $8::int, dimensionality => $9::int, embedding_model => $10::text,
    prefilter_column_names => $11::text[], distance_func => $12::text, quantization => $13::text,
    memory_budget_kb => $14::int, target_recall => $15::float8, target_top_k => $16::int,
    tune_vector_index => $17::boolean)
---
name: vector-assist-modify-spec
type: postgres-sql
description: Changes a spec, and gives its new steps. What you leave out stays as it is.
annotations: {readOnlyHint: false}
reachesAnyTable: true
parameters:
  [&spec {name: spec_id, type: string, description: The spec's id.}, &some_table {<<: *table, required: false}, *schema,
   *vectors, *texts, *index, *exist, *count, *size, *model, *filtered, *distance, *packing, *memory, *recall, *wanted,
   *tune]
statement: |
  SELECT recommendation_id, vector_spec_id, table_name, schema_name, query, recommendation, applied, modified, created_at
  FROM vector_assist.modify_spec(
    spec_id => $1::text, table_name => $2::text, schema_name => $3::text, vector_column_name => $4::text,
    text_column_name => $5::text, vector_index_type => $6::text, embeddings_available => $7::boolean,
    num_vectors => $8::int, dimensionality => $9::int, embedding_model => $10::text,
    prefilter_column_names => $11::text[], distance_func => $12::text, quantization => $13::text,
    memory_budget_kb => $14::int, target_recall => $15::float8, target_top_k => $16::int,
    tune_vector_index => $17::boolean)
---
name: vector-assist-apply-spec
type: postgres-sql
description: Runs a spec's steps, which changes the table and builds its index. Name the spec, or its table.
reachesAnyTable: true
parameters:
  - *some_spec
  - *some_table
  - *schema
  - &column {name: column_name, type: string, required: false, description: "The spec's column, if the table has several."}
statement: |
  SELECT * FROM vector_assist.apply_spec(
    spec_id => $1::text, table_name => $2::text, schema_name => $3::text, column_name => $4::text)
---
name: vector-assist-generate-query
type: postgres-sql
description: Writes the SQL of a vector search for a spec that has been applied, and does not run it.
annotations: {readOnlyHint: true}
reachesAnyTable: true
parameters:
  - *some_spec
  - *some_table
  - *schema
  - *column
  - {name: search_text, type: string, required: false, description: The text to search for.}
  - {name: search_vector, type: string, required: false, description: "Or else a vector, as [0.1, 0.2]."}
  - {name: output_column_names, type: array, required: false, description: The columns to give., items: *column_item}
  - {name: top_k, type: integer, required: false, description: How many rows to give.}
  - name: filter_expressions
    type: array
    required: false
    description: Conditions that the rows have to meet.
    items: {name: condition, type: string, description: A condition in SQL.}
  - *recall
  - {name: iterative_index_search, type: boolean, required: false, description: Search on until enough rows pass.}
statement: |
  SELECT vector_assist.generate_query(
    spec_id => $1::text, table_name => $2::text, schema_name => $3::text, column_name => $4::text,
    search_text => $5::text, search_vector => $6::vector, output_column_names => $7::text[], top_k => $8::int,
    filter_expressions => $9::text[], target_recall => $10::float8, iterative_index_search => $11::boolean)
---
name: vector-assist-get-spec
type: postgres-sql
description: Gives a spec's settings.
annotations: {readOnlyHint: true}
reachesAnyTable: true
parameters: [*spec]
statement: SELECT * FROM vector_assist.get_spec(spec_id => $1::text)
---
name: vector-assist-list-specs
type: postgres-sql
description: Lists a table's specs.
annotations: {readOnlyHint: true}
reachesAnyTable: true
parameters: [*table, *column]
statement: SELECT * FROM vector_assist.list_specs(table_name => $1::text, column_name => $2::text)
---
name: vector-assist-delete-spec
type: postgres-sql
description: Deletes a spec.
reachesAnyTable: true
parameters: [*spec]
statement: SELECT vector_assist.delete_spec(spec_id => $1::text)
---
name: vector-assist-improve-query-recall
type: postgres-sql
description: For an HNSW index that misses too many rows, finds the SET statement that reaches a recall.
annotations: {readOnlyHint: true}
reachesAnyTable: true
resultShape: value
errorIfEmpty: that table has no HNSW index of that name on that column, or no setting reaches that recall
parameters:
  - {name: schema_name, type: string, default: public, description: The table's schema.}
  - *table
  - {name: vector_column_name, type: string, description: The column of vectors.}
  - {name: index_name, type: string, description: The index.}
  - {name: top_k, type: integer, default: 10, description: How many rows a search wants.}
  - {name: target_recall, type: float, default: 0.95, description: "The recall to aim for, from 0 to 1."}
  - {name: distance_func, type: string, default: cosine, description: "cosine, ip, l2 or l1."}
statement: |
  SELECT 'SET hnsw.ef_search = ' || tuned.output_ef_search || ';'
  FROM vector_assist.find_ef_search_for_target_recall(
    schema_name => $1::text, table_name => $2::text, column_name => $3::text, top_k => $5::int,
    target_recall => $6::float8, distance_func => $7::text) tuned
  WHERE tuned.output_ef_search IS NOT NULL AND EXISTS (
    SELECT FROM pg_class i JOIN pg_am am ON am.oid = i.relam JOIN pg_index x ON x.indexrelid = i.oid
    WHERE am.amname = 'hnsw' AND i.relname = $4::text AND x.indrelid = to_regclass(format('%I.%I', $1, $2))
      AND strpos(pg_get_indexdef(i.oid, 1, true), $3) > 0)
  LIMIT 1
