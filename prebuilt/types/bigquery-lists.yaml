# BigQuery's lists. A project's id may have a dot, so a listed dataset's is what follows the last one.

shared:
  - &narrowing
    prefix: {default: "", description: Give only the ids that start with this.}
    limit: {type: integer, default: 0, minValue: 0, description: The most ids to give. 0 means all.}
---
name: bigquery-list-dataset-ids
sources: [bigquery]
description: Lists the datasets of a project.
listsCatalogue: true
arguments:
  project:
    default: =source.project
    description: >-
      ='Ignored: the datasets come from a fixed list.' if guards.datasets else 'The project whose datasets are listed.'
  <<: *narrowing
steps:
  - if: guards.datasets
    steps:
      - set:
          names:
            $for: name in guards.datasets
            $let: {parts: "=split(name, '.')"}
            $if: shows_dataset(join(slice(parts, 0, -1), '.'), parts[-1]) and starts(parts[-1], args.prefix)
            $give: =name
      - result: =slice(names, 0, args.limit or null)
  - get: /projects/{args.project}/datasets
    query: {maxResults: 1000, prettyPrint: false}
    pages:
      items: reply.datasets
      limit: =args.limit
      give:
        $let: {id: "=item.datasetReference.datasetId or fail('the reply is malformed: a dataset has no id')"}
        $if: starts(id, args.prefix) and shows_dataset(args.project, id)
        $give: =id
---
name: bigquery-list-table-ids
sources: [bigquery]
description: Lists the tables and views of a dataset.
listsCatalogue: true
arguments:
  $let:
    only: =split(guards.datasets[0], '.') if size(guards.datasets) == 1
  project:
    default: =join(slice(only, 0, -1), '.') or source.project
    description: The project that holds the dataset.
  dataset:
    default: =only[-1]
    description: ="The dataset's id, without its project." + guards.datasetsSentence
  <<: *narrowing
steps:
  - set:
      admitted: =admit_dataset(args.project, args.dataset)
  - get: /projects/{args.project}/datasets/{args.dataset}/tables
    query: {maxResults: 1000, prettyPrint: false}
    pages:
      items: reply.tables
      limit: =args.limit
      give:
        $let: {id: "=item.tableReference.tableId or fail('the reply is malformed: a table has no id')"}
        $if: starts(id, args.prefix) and shows_table(args.project, args.dataset, item)
        $give: =id
