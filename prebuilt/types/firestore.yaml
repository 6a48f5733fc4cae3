# Firestore. The functions that encode values and filters are in src/drivers/hosted/firestore.c.

shared:
  - &collection_path The collection's path from the database's root, such as users or users/ana/posts.
  - &document_paths {type: array, description: "Paths from the database's root, such as users/ana.", items: A document's path.}
  - &document_data
    type: map
    description: >-
      The fields. A value is plain JSON, or names its type: {"integerValue": "12"}, {"doubleValue": 1.5},
      {"timestampValue": "2025-01-07T10:00:00Z"}, {"bytesValue": "BASE64"}, {"referenceValue": "users/ana"},
      {"geoPointValue": {"latitude": 1.5, "longitude": 2.5}}, or likewise stringValue, booleanValue, nullValue,
      arrayValue with values, and mapValue with fields.
  - &return_data {type: boolean, default: false, description: Also give the document as it is afterwards.}

  - &database
    set:
      database: projects/{source.project}/databases/{source.database}

  # A streamed reply can end in an error after its status has said 200.
  - &whole_stream
    steps:
      - if: type(reply) != 'list' or not reply
        fail: "the service's reply is malformed: it is not the list that was expected"
      - if: reply[-1].error
        fail: =reply[-1].error.message or 'the reply broke off'

  # Needs `name`, and gives `data`. The write has been made, so a failure here still reports it as committed.
  - &read_back
    if: args.returnData
    steps:
      - post: /v1/{+database}/documents:batchGet
        writes: false
        body: {documents: [=name]}
      - set:
          data: =decode_fields((reply[0].found or fail('the document could not be read back')).fields)

  # Needs `collection`, `filter`, `selected`, `order`, `limit` and `analyze`.
  - &run_query
    steps:
      - set:
          parts: =split(collection_name(collection), '/')
      - post: /v1/{+join(slice(parts, 0, -1), '/')}:runQuery
        writes: false
        body:
          structuredQuery:
            from: [{collectionId: "=parts[-1]"}]
            where: =query_filter(filter) if filter
            select:
              $if: selected
              fields: {$for: field in selected, fieldPath: =field_path(field)}
            orderBy:
              $if: order.field
              $give:
                - field: {fieldPath: =field_path(order.field)}
                  direction: ='DESCENDING' if upper(order.direction) in ['DESC', 'DESCENDING'] else 'ASCENDING'
            limit: =limit
          explainOptions: {$if: analyze, analyze: true}
      - *whole_stream
      - set:
          documents:
            $for: item in reply
            $if: item.document
            id: =split(item.document.name, '/')[-1]
            path: =item.document.name
            data: =decode_fields(item.document.fields)
            createTime: =short_time(item.document.createTime)
            updateTime: =short_time(item.document.updateTime)
            readTime: =short_time(item.readTime)
          metrics: "=[item.explainMetrics for item in reply][-1]"
      - if: not (analyze and metrics)
        result: =documents
      - result:
          documents: =documents
          explainMetrics:
            planSummary: {$if: metrics.planSummary, $keepNulls: true, indexesUsed: =metrics.planSummary.indexesUsed}
            executionStats:
              $let: {stats: =metrics.executionStats}
              $if: stats
              resultsReturned: =int(stats.resultsReturned) or 0
              readOperations: =int(stats.readOperations) or 0
              executionDuration: =short_duration(stats.executionDuration)
              debugStats: =stats.debugStats

  - &pipeline_headers
    x-goog-request-params: project_id={source.project}&database_id={source.database}
    x-goog-firestore-api-requester: querydata
---
name: firestore-get-documents
sources: [firestore]
description: Reads documents by their paths.
arguments:
  documentPaths: *document_paths
steps:
  - *database
  - if: not args.documentPaths
    fail: "'documentPaths' cannot be empty"
  - post: /v1/{+database}/documents:batchGet
    writes: false
    body:
      documents: "=unique([document_name(path) for path in args.documentPaths])"
  - *whole_stream
  - set:
      answers: {$for: item in reply, $key: =item.found.name or item.missing, $give: =item}
  - items:
      $for: path in args.documentPaths
      $let:
        answer: =answers[document_name(path)] or fail('the reply lacks a document that was asked for')
      path: =path
      exists: =answer.found != null
      $merge:
        $if: answer.found
        data: =decode_fields(answer.found.fields)
        createTime: =short_time(answer.found.createTime)
        updateTime: =short_time(answer.found.updateTime)
        readTime: =short_time(answer.readTime)
---
name: firestore-add-documents
sources: [firestore]
description: >-
  Adds one document to a collection, under a new id. Read some of the collection's documents first, to keep to their
  fields and types.
arguments:
  collectionPath: *collection_path
  documentData: *document_data
  returnData: *return_data
steps:
  - *database
  - set:
      name: "{collection_name(args.collectionPath)}/{slice(replace(uuid(), '-', ''), -20)}"
  - post: /v1/{+database}/documents:commit
    body:
      writes:
        - update: {name: =name, fields: =encode_fields(args.documentData)}
          currentDocument: {exists: false}
    as: committed
  - *read_back
  - result:
      documentPath: =name
      createTime: =short_time(committed.writeResults[0].updateTime)
      documentData: =data
---
name: firestore-update-document
sources: [firestore]
description: Changes or deletes fields of one document. Its other fields stay.
arguments:
  documentPath: The document's path from the database's root, such as users/ana.
  documentData: *document_data
  updateMask:
    type: array
    required: false
    description: >-
      The only fields to change, in a document that exists; one that documentData lacks is deleted. Without it, all of
      documentData is merged into the document, which is created if need be.
    items: A field's path, with dots, such as address.city.
  returnData: *return_data
steps:
  - *database
  - set:
      name: =document_name(args.documentPath)
      fields: =encode_fields(args.documentData)
      leaves: "=[field.path for field in all_fields(fields) if not field.value.mapValue.fields]"
  - post: /v1/{+database}/documents:commit
    body:
      writes:
        - update: {name: =name, fields: =fields}
          updateMask:
            fieldPaths: =sort([field_path(path) for path in args.updateMask] or leaves)
          currentDocument: {$if: args.updateMask, exists: true}
    as: committed
  - *read_back
  - result:
      documentPath: =name
      updateTime: =short_time(committed.writeResults[0].updateTime)
      documentData: =data
---
name: firestore-delete-documents
sources: [firestore]
description: Deletes documents by their paths. Their subcollections stay.
arguments:
  documentPaths: *document_paths
steps:
  - *database
  - if: not args.documentPaths
    fail: "'documentPaths' cannot be empty"
  - set:
      paths: =unique(args.documentPaths)
  - post: /v1/{+database}/documents:batchWrite
    body:
      writes: {$for: path in paths, delete: =document_name(path)}
  - if: size(reply.status) != size(paths)
    fail: the reply does not say which documents were deleted, so check them first
  - items:
      $for: position in range(size(paths))
      $let: {status: "=reply.status[position]"}
      path: =paths[position]
      success: =not status.code
      error: =(status.message or 'code ' + text(status.code)) if status.code
---
name: firestore-list-collections
sources: [firestore]
description: Lists the collections at the root, or under a document.
arguments:
  parentPath: {default: "", description: "A document's path, for its subcollections. Empty means those at the root."}
steps:
  - *database
  - set:
      parent: =document_name(args.parentPath) if args.parentPath else database + '/documents'
  - post: /v1/{+parent}:listCollectionIds
    writes: false
    body: {}
    pages:
      items: reply.collectionIds
      inBody: true
      give: {id: =item, path: "{parent}/{item}", parent: =parent if args.parentPath}
---
name: firestore-query-collection
sources: [firestore]
description: Finds the documents of a collection that meet some conditions, in an order and up to a limit.
arguments:
  collectionPath: *collection_path
  filters:
    type: array
    description: >-
      Conditions that must all hold, each the JSON text of {"field": "age", "op": ">", "value": 18}. The op is one of
      <, <=, >, >=, ==, !=, array-contains, array-contains-any, in and not-in.
    items: One condition, as JSON text.
  orderBy: 'The JSON text of {"field": "name", "direction": "ASCENDING"}, or DESCENDING. Empty means no order.'
  limit: {type: integer, default: 100, description: The most documents to give.}
  analyzeQuery: {type: boolean, default: false, description: Also give the indexes used and what the query cost.}
steps:
  - if: size(args.filters) > 100
    fail: a query takes at most 100 filters
  - if: args.orderBy and type(parse_json(args.orderBy)) != 'map'
    fail: "'orderBy' must be the JSON text of an object"
  - set:
      collection: =args.collectionPath
      filter:
        $if: args.filters
        and: {$for: condition in args.filters, $give: "=parse_json(condition) or {}"}
      selected: []
      order: =parse_json(args.orderBy)
      limit: =args.limit
      analyze: =args.analyzeQuery
  - *run_query
---
name: firestore-query
sources: [firestore]
fields:
  collectionPath: {required: true, description: A template for the collection's path.}
  filters: {description: "A template for JSON: {field, op, value}, or {and: [...]} or {or: [...]} of such."}
  select: {type: array, description: Templates for the fields to give.}
  orderBy: {type: map, description: Templates for the field and the direction.}
  limit: {default: "100", description: A template for the most documents to give.}
  analyzeQuery: {type: boolean, description: Also give the indexes used and what the query cost.}
  parameters: {type: parameters, description: The values of the templates.}
steps:
  - set:
      collection: =render(config.collectionPath, args)
      filter: =parse_json(render_json(config.filters, args))
      selected:
        $let:
          fields: "=[trim(render(field, args)) for field in config.select]"
        # A list prints as [a b].
        $give: =compact(flatten([split(slice(field, 1, -1), ' ') if starts(field, '[') else [field] for field in fields]))
      order:
        field: =render(config.orderBy.field, args)
        direction: =render(config.orderBy.direction, args)
      limit: =int(render(config.limit, args) or 100)
      analyze: =config.analyzeQuery
  # An argument fills in a name. With a slash it could reach another tenant's subcollection.
  - if: size(split(collection, '/')) != size(split(config.collectionPath, '/')) and '/' in config.collectionPath
    fail: an argument in a collection's path cannot have a slash
  - if: trim(config.filters) and type(filter) != 'map'
    fail: the tool's filters are not a JSON object once they are filled in
  - if: limit == null
    fail: the limit must be a whole number
  - *run_query
---
name: firestore-get-rules
sources: [firestore]
description: Gives the database's active security rules.
service: firebaserules
steps:
  - get: /v1/projects/{source.project}/releases/cloud.firestore/{source.database}
  - if: not reply.rulesetName
    fail: no rules are active for the database {source.database} in the project {source.project}
  - get: /v1/{+reply.rulesetName}
  - if: not reply.source.files
    fail: the active rules have no files
---
name: firestore-validate-rules
sources: [firestore]
description: Checks the text of security rules for errors, without deploying them.
service: firebaserules
arguments:
  source: The text of the security rules.
steps:
  - if: not args.source
    fail: "'source' cannot be empty"
  - post: /v1/projects/{source.project}:test
    writes: false
    body:
      source: {files: [{name: firestore.rules, content: =args.source}]}
      testSuite: {}
  - if: not reply.issues
    result: {valid: true, issueCount: 0, formattedIssues: ✓ No errors detected. Rules are valid.}
  - set:
      lines: =split(args.source, '\n')
      issues:
        $for: issue in reply.issues
        sourcePosition:
          fileName: =issue.sourcePosition.fileName
          $merge:
            $for: key in ['line', 'column', 'currentOffset', 'endOffset']
            $key: =key
            $give: =issue.sourcePosition[key] or 0
        description: =text(issue.description)
        severity: =text(issue.severity)
      paragraphs:
        $for: issue in issues
        $let:
          at: =issue.sourcePosition
          line: =lines[at.line - 1] if at.line > 0
          marks: =repeat('^', at.endOffset - at.currentOffset) if at.column > 0 and at.column <= size(line) + 1
          pointer: ='\n' + repeat(' ', at.column - 1) + marks if marks
          excerpt: ='\n```\n' + line + pointer + '\n```' if line != null
        $give: "{issue.severity}: {issue.description} [Ln {at.line}, Col {at.column}]{excerpt}"
  - result:
      valid: false
      issueCount: =size(issues)
      formattedIssues: "Found {size(issues)} issue(s) in rules source:\n\n\n{join(paragraphs, '\\n\\n')}"
      rawIssues: =issues
---
name: firestore-mongodb-execute-mql
sources: [firestore]
description: Runs a MongoDB query on a Firestore database of the Enterprise edition.
arguments:
  query: 'A query such as db.orders.find({"paid": true}), or the JSON text of a structured pipeline.'
steps:
  - *database
  - set:
      query: =trim(args.query) or fail("'query' cannot be empty")
      pipeline: =parse_json(query) if starts(query, '{') and 'ipeline' in query
  # A pipeline can have stages that write, so it counts as a write.
  - post: /v1/{+database}/documents:executePipeline
    headers: *pipeline_headers
    body:
      $if: not pipeline
      structuredPipeline:
        pipeline:
          stages:
            - name: iql
              args:
                - stringValue: =query if starts(query, 'db.') or starts(query, 'db[') else 'db.' + query
      $else: =pipeline
  - *whole_stream
  - items: =reply
---
name: firestore-mongodb-get-schema
sources: [firestore]
description: Gives the fields of a collection, or of all those at the root, with the types that they hold.
arguments:
  collection: {default: "", description: The collection's name. Empty means all those at the root.}
steps:
  - *database
  - if: not args.collection
    post: /v1/{+database}/documents:listCollectionIds
    writes: false
    headers: *pipeline_headers
    body: {}
    pages: {items: reply.collectionIds, inBody: true}
    as: collections
  - for: collection in collections or compact([args.collection])
    steps:
      - set:
          question: {collection: =collection, semantics: mongodb}
      - post: /v1/{+database}/documents:executePipeline
        writes: false
        headers: *pipeline_headers
        body:
          structuredPipeline: {pipeline: {stages: [{name: get_schema, args: [{stringValue: =json(question)}]}]}}
        tolerate: [400, 404, 501]
      - set:
          found:
            $for: field in flatten([all_fields(row.fields) for row in flatten([part.results for part in reply])])
            $if: not field.value.mapValue
            name: =field.name
            type: =field.value.stringValue or replace([entry.key for entry in field.value][0], 'Value', '')
      # The Standard edition has no pipelines, so there a sample of documents tells.
      - if: not found
        steps:
          - set:
              parts: =split(collection_name(collection), '/')
          - post: /v1/{+join(slice(parts, 0, -1), '/')}:runQuery
            writes: false
            body:
              structuredQuery: {from: [{collectionId: "=parts[-1]"}], limit: 50}
          - *whole_stream
          - set:
              found:
                $for: field in flatten([all_fields(item.document.fields) for item in reply])
                name: =field.name
                type: =lower(replace([entry.key for entry in field.value][0], 'Value', ''))
    collect:
      collection: =collection
      fields:
        $let: {kinds: =unique(found)}
        $give:
          $for: name in sort(unique([field.name for field in kinds]))
          name: =name
          types: =sort([field.type for field in kinds if field.name == name])
    as: schemas
  - result: =schemas
