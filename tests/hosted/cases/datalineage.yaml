source: {type: datalineage, project: acme}
shared:
  - &search
    locations: [us, eu]
    root_entities: [{fully_qualified_name: "bigquery:acme.d.t", fields: [address, city]}, {fully_qualified_name: "a:b"}]
    direction: UPSTREAM
cases:
  - type: datalineage-search-lineage
    required: *search
    optional: {direction: DOWNSTREAM, max_depth: 2, max_results: 9, max_process_per_link: 3, request_process_details: true}
    replies:
      SearchLineageStreaming:
        - links:
            - source: {fullyQualifiedName: "bigquery:acme.d.raw", field: [city]}
              target: {fullyQualifiedName: "bigquery:acme.d.t"}
              dependencyInfo: [{dependencyType: EXACT_COPY}]
              depth: 1
              location: us
              processes:
                - process:
                    name: projects/1/locations/us/processes/p
                    attributes: {jobId: j, startTime: "2025-01-01T00:00:00Z", more: {aB: [1]}}
                    origin: {sourceType: BIGQUERY, name: acme}
          unreachable: [projects/1/locations/eu]
        - {links: [{depth: 2}], unreachable: [projects/1/locations/eu]}
  - {type: datalineage-search-lineage, required: *search, replies: {SearchLineageStreaming: []}}
  - {type: datalineage-search-lineage, required: *search, replies: {SearchLineageStreaming: {$status: 403}}, fails: Scripted}
  - {type: datalineage-search-lineage, required: {<<: *search, locations: []}, fails: at least one location}
  - {type: datalineage-search-lineage, required: {<<: *search, root_entities: [{name: t}]}, fails: fully_qualified_name}
  - {type: datalineage-search-lineage, required: {<<: *search, request_process_details: true}, fails: greater than 0}
  - {type: datalineage-search-lineage, required: {<<: *search, direction: SIDEWAYS}, fails: direction}
