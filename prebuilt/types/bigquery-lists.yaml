# BigQuery's lists.

shared:
  # Splits `name`. Both halves may have dots: a project as in example.com:lab, and a Lakehouse dataset as in lake.raw.
  - &project_and_dataset
    domain: "=split(name, ':')[0] + ':' if ':' in name else ''"
    parts: =split(slice(name or '', size(domain)), '.')
    project: =domain + parts[0]
    dataset: =join(slice(parts, 1), '.')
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
            $let: *project_and_dataset
            $if: shows_dataset(project, dataset) and starts(dataset, args.prefix)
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
    name: =guards.datasets[0] if size(guards.datasets) == 1
  $give:
    $let: *project_and_dataset
    project:
      default: =project or source.project
      description: The project that holds the dataset.
    dataset:
      default: =dataset or null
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
