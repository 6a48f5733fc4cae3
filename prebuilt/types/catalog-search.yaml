# Semantic searches of Dataplex's catalogue. No list of datasets or tables binds them.

shared:
  - &prompt What to look for, in the user's own words.
  - &projects {type: array, default: [], description: Search only these projects.}
  - &page_size {type: integer, default: 5, description: The most entries to give.}

  # These steps need `system`, `parents`, and `kinds`, which maps an entry type's id to its word in the result.
  - &search
    steps:
      - if: "[id for id in args.projectIds + parents + args.types if not matches(id, '[\\pL\\pN_.:/@-]+')]"
        fail: an id or a type has only letters, digits and _ . - / @ or a colon
      - set:
          wanted: =args.pageSize if args.pageSize > 0 and args.pageSize < 1000 else 1000
          terms:
            $for: term in [['projectid', args.projectIds], ['parent', parents], ['type', args.types]]
            $let:
              choices: =join([term[0] + '=' + id for id in term[1]], ' OR ')
            $if: term[1]
            $give: ='(' + choices + ')' if size(term[1]) > 1 else choices
      - post: /v1/projects/{source.project}/locations/global:searchEntries
        service: dataplex
        writes: false
        query:
          semanticSearch: true
          pageSize: =wanted
          query: "{args.prompt} {join(terms + ['system=' + system], ' AND ')}"
        pages: {items: reply.results, limit: =wanted}
        as: found
      - result:
          $for: entry in [result.dataplexEntry for result in found]
          DisplayName: =text(entry.entrySource.displayName)
          Description: =text(entry.entrySource.description)
          Type: =text(kinds[split(entry.entryType, '/')[-1]])
          Resource: =text(entry.entrySource.resource)
          DataplexEntry: =text(entry.name)
---
name: bigquery-search-catalog
sources: [bigquery]
description: Finds tables, views, models, routines and connections by what they are about.
arguments:
  prompt: *prompt
  datasetIds: {type: array, default: [], description: Search only these datasets.}
  projectIds: *projects
  types:
    type: array
    default: []
    description: Find only entries of these types.
    items: CONNECTION, POLICY, DATASET, MODEL, ROUTINE, TABLE or VIEW.
  pageSize: *page_size
steps:
  - set:
      system: bigquery
      parents: =args.datasetIds
      kinds:
        bigquery-connection: CONNECTION
        bigquery-data-policy: POLICY
        bigquery-dataset: DATASET
        bigquery-model: MODEL
        bigquery-routine: ROUTINE
        bigquery-table: TABLE
        bigquery-view: VIEW
  - *search
---
name: spanner-search-catalog
sources: [spanner]
description: Finds Spanner's instances, databases, tables and views by what they are about.
arguments:
  prompt: *prompt
  databaseIds: {type: array, default: [], description: Search only these databases.}
  projectIds: *projects
  types: {type: array, default: [], description: Find only entries of these types., items: "DATABASE, TABLE or VIEW."}
  pageSize: *page_size
steps:
  - set:
      system: CLOUD_SPANNER
      parents: =args.databaseIds
      kinds:
        cloud-spanner-instance: SERVICE
        cloud-spanner-database: DATABASE
        cloud-spanner-table: TABLE
        cloud-spanner-view: VIEW
  - *search
