# Dataplex's catalogue, and the lineage of what it holds. Upstream's results are Go structs, which go_message imitates.

shared:
  - &enums_as_numbers json;enum-encoding=int
  - &unused_parameters
    parameters: {type: array, description: Accepted and not used.}
  - &order {default: relevance, description: "relevance, last_modified_timestamp or last_modified_timestamp asc."}
  - &page_size {type: integer, default: 5, description: The most results to give.}
  - &entry_shape
    aspects: {each: {data: json}}
    entrySource: {labels: json}

  # Needs `query` and `scope`, and gives `found`.
  - &search
    steps:
      - if: args.pageSize <= 0
        fail: pageSize must be positive
      - post: /v1/projects/{source.project}/locations/global:searchEntries
        writes: false
        query:
          query: =query
          pageSize: =args.pageSize
          orderBy: =args.orderBy or null
          scope: =scope or null
          semanticSearch: true
        pages: {items: reply.results, limit: =args.pageSize, unreachable: reply.unreachable}
        as: found
---
name: dataplex-search-entries
sources: [dataplex]
description: Searches the catalogue for entries, such as tables, datasets and models.
arguments:
  query: >-
    Plain words, or predicates such as name:orders, column:email, type=table, system=bigquery, projectid=acme and
    parent:sales. Join them with AND or OR, and negate one with a leading -.
  scope: {default: "", description: "Search only in projects/ID or organizations/ID."}
  pageSize: *page_size
  orderBy: *order
steps:
  - set:
      query: =args.query
      scope: =args.scope
      shape: {dataplexEntry: *entry_shape, snippets: {dataplexEntry: *entry_shape}}
  - *search
  - result: =go_message(found, shape) or null
---
name: dataplex-search-aspect-types
sources: [dataplex]
description: Searches for aspect types, and gives the template of each.
arguments:
  query: What the aspect type is about, or its name.
  pageSize: *page_size
  orderBy: *order
steps:
  - set:
      query: "{args.query} type=projects/dataplex-types/locations/global/entryTypes/aspecttype"
      scope: null
      shape: {labels: json}
  - *search
  - for: result in found
    steps:
      - get: /v1/{+result.dataplexEntry.entrySource.resource}
        query: {$alt: *enums_as_numbers}
    collect: =go_message(reply, shape)
    as: types
  - result: =types or null
---
name: dataplex-lookup-entry
sources: [dataplex]
description: Gives one entry of the catalogue with its aspects, such as a table's schema.
fields: *unused_parameters
arguments:
  entry: The entry's name, as projects/PROJECT/locations/LOCATION/entryGroups/GROUP/entries/ENTRY.
  view:
    type: integer
    default: 2
    description: >-
      Which aspects to give. 1: none. 2: the required ones, and the keys of the others. 3: those of aspectTypes. 4: all,
      up to 100.
  aspectTypes:
    type: array
    default: []
    description: The aspects to give with view 3.
    items: A type, as projects/PROJECT/locations/LOCATION/aspectTypes/TYPE.
steps:
  - set:
      parts: =split(args.entry, '/')
      shape: *entry_shape
  - if: size(parts) < 4 or parts[0] != 'projects' or parts[2] != 'locations'
    fail: an entry's name has the form projects/PROJECT/locations/LOCATION/entryGroups/GROUP/entries/ENTRY
  - get: /v1/projects/{parts[1]}/locations/{parts[3]}:lookupEntry
    query:
      entry: =args.entry
      view: "=['BASIC', 'FULL', 'CUSTOM', 'ALL'][args.view - 1] if args.view in [1, 2, 3, 4]"
      aspectTypes: =args.aspectTypes
  - result: =go_message(reply, shape)
---
name: dataplex-lookup-context
sources: [dataplex]
description: Describes some entries and how they relate, in a form for a model to read.
fields: *unused_parameters
arguments:
  resources:
    type: array
    description: Up to 10 entries, all in one location.
    items: An entry's name as a search gives it, projects/PROJECT/locations/LOCATION/entryGroups/GROUP/entries/ENTRY.
steps:
  - set:
      locations: "=unique([split(name, '/')[3] for name in args.resources])"
  - if: not args.resources
    fail: resources cannot be empty
  - if: "[name for name in args.resources if not matches(name, 'projects/[^/]+/locations/[^/]+(/.*)?')]"
    fail: a resource's name has the form projects/PROJECT/locations/LOCATION/entryGroups/GROUP/entries/ENTRY
  - if: size(locations) > 1
    fail: all resources must be in the same location; make one call for each
  - post: /v1/projects/{source.project}/locations/{locations[0]}:lookupContext
    writes: false
    body: {resources: =args.resources}
  - result: =go_message(reply)
---
name: datalineage-search-lineage
sources: [datalineage]
description: Follows the links by which data flows into or out of some assets.
arguments:
  locations:
    type: array
    description: Where to search. The search starts in the first.
    items: A location, such as us or europe-west1.
  root_entities:
    type: array
    description: The assets to start from.
    items:
      type: map
      description: >-
        Such as {"fully_qualified_name": "bigquery:acme.sales.orders"}. Add "fields", a list of texts, for a column.
  direction:
    description: UPSTREAM for where the data comes from, or DOWNSTREAM for where it goes.
    allowedValues: [UPSTREAM, DOWNSTREAM]
  max_depth: {type: integer, required: false, description: "How many links deep to go: 5 without it, up to 100."}
  max_results: {type: integer, required: false, description: "The most links to give: 1000 without it, up to 10000."}
  max_process_per_link:
    type: integer
    required: false
    description: "The most processes to give for each link: none without it, up to 100."
  request_process_details:
    type: boolean
    required: false
    description: Also give each process's display name, attributes and origin. It needs max_process_per_link.
steps:
  - if: not args.locations or not args.root_entities
    fail: give at least one location and one root entity
  - if: args.request_process_details and not args.max_process_per_link
    fail: max_process_per_link must be greater than 0 when request_process_details is true
  - set:
      shape: {processes: {process: {attributes: json}}}
      limits: {maxDepth: =args.max_depth, maxResults: =args.max_results, maxProcessPerLink: =args.max_process_per_link}
  - post: /v1/projects/{source.project}/locations/{args.locations[0]}:searchLineageStreaming
    writes: false
    query: {$alt: *enums_as_numbers}
    headers:
      X-Goog-FieldMask: ='links,links.processes.process,unreachable' if args.request_process_details
    body:
      locations: =args.locations
      direction: =args.direction
      limits: =compact(limits) or null
      rootCriteria:
        entities:
          entities:
            $for: entity in args.root_entities
            $if: >-
              type(entity.fully_qualified_name) == 'text' and type(entity.fields) in ['list', 'null']
              and not [1 for field in entity.fields if type(field) != 'text']
            $else: =fail('a root entity has a text as its fully_qualified_name, and may have a list of texts as fields')
            fullyQualifiedName: =entity.fully_qualified_name
            field: =entity.fields
  - if: type(reply) != 'list'
    fail: "the service's reply is malformed: it is not the list that was expected"
  # A streamed reply can end in an error after its status has said 200.
  - if: reply[-1].error
    fail: =reply[-1].error.message or 'the reply broke off'
  - result:
      $keepNulls: true
      links: "=go_message(flatten([part.links for part in reply]), shape) or null"
      $merge:
        unreachable: "=unique(flatten([part.unreachable for part in reply])) or null"
