source: {type: firestore, project: acme}
discovery: {firebaserules.googleapis.com: firebaserules.v1}
masks: ['(?<=/people/)[0-9A-Za-z]{20}\b']
shared:
  - &fields
    text: {stringValue: 'é "<>'}
    big: {integerValue: "-9223372036854775808"}
    real: {doubleValue: 1.0e-7}
    flag: {booleanValue: true}
    nothing: {nullValue: null}
    moment: {timestampValue: "2025-01-07T10:00:00.120Z"}
    bytes: {bytesValue: /+8=}
    place: {geoPointValue: {latitude: 34.5, longitude: -118.25}}
    list: {arrayValue: {values: [{integerValue: "1"}, {stringValue: a}]}}
    inner: {mapValue: {fields: {"a b": {booleanValue: false}, c: {mapValue: {fields: {d: {doubleValue: 2.5}}}}}}}
  - &ana
    name: projects/acme/databases/(default)/documents/people/ana
    fields: *fields
    createTime: 2025-01-01T00:00:00.500Z
    updateTime: 2025-01-02T00:00:00Z
  - &read_time 2025-03-01T10:20:30.000400Z
replies:
  Commit: {writeResults: [{updateTime: "2025-02-01T00:00:00.250Z"}], commitTime: "2025-02-01T00:00:00.250Z"}
  BatchGetDocuments: [{found: {<<: *ana, name: {$echo: documents.0}}, readTime: *read_time}]
  RunQuery:
    - {document: *ana, readTime: *read_time}
    - explainMetrics:
        planSummary: {indexesUsed: [{query_scope: Collection, properties: (age ASC)}]}
        executionStats: {resultsReturned: "1", readOperations: "2", executionDuration: 0.012500s, debugStats: {a: "1"}}
  ListCollectionIds: {$sequence: [{collectionIds: [people], nextPageToken: n}, {nextPageToken: m}, {collectionIds: [pets]}]}
cases:
  - type: firestore-get-documents
    required: {documentPaths: [people/bo, people/ana]}
    replies:
      BatchGetDocuments:
        - {found: *ana, readTime: *read_time}
        - {missing: projects/acme/databases/(default)/documents/people/bo, readTime: *read_time}
  - type: firestore-get-documents
    required: {documentPaths: [people]}
    fails: even number of parts
  - type: firestore-get-documents
    required: {documentPaths: [people/ana]}
    replies:
      BatchGetDocuments:
        - readTime: *read_time
          found:
            <<: *ana
            fields:
              friend: {referenceValue: projects/acme/databases/(default)/documents/people/bo}
              pole: {geoPointValue: {latitude: 90}}
              none: {arrayValue: {}}
              vector:
                mapValue: {fields: {__type__: {stringValue: __vector__}, value: {arrayValue: {values: [{doubleValue: 1.5}]}}}}
    ours:
      why: Upstream prints its client's structs for a reference, and leaves out a coordinate of 0.
      result:
        - path: people/ana
          exists: true
          createTime: 2025-01-01T00:00:00.5Z
          updateTime: 2025-01-02T00:00:00Z
          readTime: 2025-03-01T10:20:30.0004Z
          data:
            friend: projects/acme/databases/(default)/documents/people/bo
            pole: {latitude: 90, longitude: 0}
            none: []
            vector: [1.5]
  - type: firestore-add-documents
    required: {collectionPath: people, documentData: {<<: *fields, plain: x, friend: {referenceValue: people/bo}}}
    optional: {returnData: true}
    writes: [Commit]
  - type: firestore-add-documents
    required: {collectionPath: people, documentData: {n: {integerValue: twelve}}}
    fails: 'field "n": its integerValue is not of that type'
  - type: firestore-update-document
    required: {documentPath: people/ana, documentData: {inner: {mapValue: {fields: {a b: {integerValue: 3}}}}, z: x}}
    optional: {updateMask: [z, inner.a b, gone], returnData: true}
    writes: [Commit]
  - type: firestore-delete-documents
    required: {documentPaths: [people/ana, people/ana/pets/rex]}
    replies: {BatchWrite: {writeResults: [{}, {}], status: [{}, {}]}}
    writes: [BatchWrite]
  - type: firestore-list-collections
    optional: {parentPath: people/ana}
  - type: firestore-list-collections
    replies: {ListCollectionIds: {}}
  - type: firestore-query-collection
    required: {collectionPath: people, filters: [], orderBy: ""}
    optional:
      collectionPath: people/ana/pets
      filters: ['{"field": "a.b c", "op": ">=", "value": 1.5}', '{"field": "tag", "op": "in", "value": ["x", true]}']
      orderBy: '{"field": "age", "direction": "DESCENDING"}'
      limit: 7
      analyzeQuery: true
  - type: firestore-query-collection
    required: {collectionPath: people, filters: ['{"field": "a", "op": "like", "value": 1}'], orderBy: ""}
    fails: an op that is
  - type: firestore-query-collection
    required: {collectionPath: people, filters: [], orderBy: ""}
    replies: {RunQuery: [{readTime: *read_time}]}
  - type: firestore-query
    fields:
      collectionPath: people/{{.owner}}/pets
      filters: >-
        {"or": [{"field": "kind", "op": "==", "value": {"stringValue": "{{.kind}}"}},
        {"and": [{"field": "age", "op": "<", "value": {"integerValue": "{{.age}}"}},
        {"field": "died", "op": "==", "value": {"nullValue": null}}]}]}
      select: [name, "{{.columns}}"]
      orderBy: {field: "{{.order}}", direction: DESC}
      limit: "{{.most}}"
      parameters:
        - {name: owner, type: string}
        - {name: kind, type: string}
        - {name: age, type: integer}
        - {name: columns, type: array, items: {name: column, type: string, description: A column.}}
        - {name: order, type: string, default: age}
        - {name: most, type: integer, default: 10}
    required: {owner: ana, kind: cat, age: 3, columns: [a, b.c]}
    optional: {order: "", most: 2}
  - type: firestore-query
    fields: {collectionPath: people, filters: '{"field": "tenant", "op": "=", "value": "a"}'}
    ours: {why: "Upstream drops a filter that it cannot read, and gives every document.", requests: [], fails: an op that is}
  - type: firestore-query
    fields: {collectionPath: "people/{{.owner}}/pets", parameters: [{name: owner, type: string}]}
    required: {owner: bo/secrets/x}
    ours: {why: An argument stays within its part of the path., requests: [], fails: cannot have a slash}
  - type: firestore-get-rules
    replies:
      GET /v1/projects/acme/releases/cloud.firestore/(default): {rulesetName: projects/acme/rulesets/r1}
      GET /v1/projects/acme/rulesets/r1:
        name: projects/acme/rulesets/r1
        createTime: 2025-01-01T00:00:00.500Z
        source: {files: [{name: firestore.rules, content: "service cloud.firestore {}"}]}
  - type: firestore-validate-rules
    required: {source: "service x {}"}
    replies: {"POST /v1/projects/acme:test": {}}
  - type: firestore-validate-rules
    required: {source: "service x {\n  alow read;\n}"}
    replies:
      POST /v1/projects/acme:test:
        issues:
          - description: Unexpected 'alow'.
            severity: ERROR
            sourcePosition: {fileName: firestore.rules, line: 2, column: 3, currentOffset: 14, endOffset: 18}
          - {description: No rule matches., severity: WARNING, sourcePosition: {}}
  - type: firestore-mongodb-execute-mql
    required: {query: 'people.find({"a": 1})'}
    replies: {ExecutePipeline: [{results: [{fields: {a: {integerValue: "1"}}}]}]}
    writes: [ExecutePipeline]
    ours: {why: A pipeline can write., annotations: {readOnlyHint: false, destructiveHint: true}}
  - type: firestore-mongodb-get-schema
    required: {collection: people}
    replies: {ExecutePipeline: [{results: [{fields: {a: {mapValue: {fields: {b: {stringValue: long}}}}}}]}]}
    ours:
      why: Upstream misses the results in a streamed reply, and samples documents instead.
      requests: [ExecutePipeline]
      result: [[{collection: people, fields: [{name: a.b, types: [long]}]}]]
  - type: firestore-mongodb-get-schema
    optional: {collection: people}
    replies:
      ExecutePipeline: {$status: 400}
      RunQuery: [{document: {<<: *ana, fields: {p: {geoPointValue: {latitude: 1}}}}, readTime: *read_time}]
