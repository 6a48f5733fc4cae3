source: {type: dgraph, dgraphUrl: $URL/graphql, user: groot, password: secret, namespace: 2, apiKey: key}
ignore: [GET /health, POST /login]
shared:
  - &name [{name: name, type: string}]
  - &not_read_only
    why: Upstream calls a mutation read-only.
    annotations: {readOnlyHint: false, destructiveHint: true}
replies:
  GET /health: [{instance: alpha, address: "localhost:7080", status: healthy}]
  POST /login: {data: {accessJWT: access, refreshJWT: refresh}}
  POST /query:
    data:
      people:
        - uid: "0x2711"
          default: text
          string: 'é "<>\ 😀'
          name@fr: Anne
          int: -9007199254740991
          float: 1.0e-7
          bool: false
          datetime: 2025-01-07T10:00:00.123456789+05:30
          geo: {type: Point, coordinates: [-122.42, 37.77]}
          checkpwd(password): true
          float32vector: [0.5, -1.25]
          list: [a, b]
          friend: [{uid: "0x2712", friend|since: "2020-01-01T00:00:00Z", count(friend): 0}]
      nobody: []
    extensions: {txn: {start_ts: 7}}
  POST /mutate:
    data: {code: Success, message: Done, queries: null, uids: {new: "0x2713"}}
    extensions: {txn: {start_ts: 7, commit_ts: 8}}
cases:
  - type: dgraph-dql
    fields:
      isQuery: true
      timeout: 20s
      statement: "query q($name: string) { people(func: eq(name, $name)) { expand(_all_) } }"
      parameters: *name
    required: {name: 'é ") { uid }'}
  - type: dgraph-dql
    fields: {isQuery: true, timeout: 1m30s, statement: "{ q(func: nothing(name)) { uid } }"}
    replies:
      POST /query: {errors: [{message: "nothing is not valid.", extensions: {code: ErrorInvalidRequest}}], data: null}
    fails: nothing is not valid
  - type: dgraph-dql
    fields:
      statement: |
        { set {
          _:new <name> $name .
          _:new <http://example.com/terms#age> $age^^<xs:int> .
          _:new <score> $score .
          _:new <active> $active .
          _:new <price> "$5" .
        } }
      parameters:
        - {name: name, type: string}
        - {name: age, type: integer}
        - {name: score, type: float}
        - {name: active, type: boolean}
    required: {name: Ana é, age: 9007199254740991, score: 0.25, active: true}
    writes: [POST /mutate]
    ours: *not_read_only
  - type: dgraph-dql
    fields: {statement: "{ set { _:new <name> $name . } }", parameters: *name}
    required: {name: Ana}
    replies: {POST /mutate: {errors: [{message: Transaction has been aborted. Please retry}], data: null}}
    fails: has been aborted
    ours: *not_read_only
