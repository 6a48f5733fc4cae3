sources:
  &source dataplex-source:
    type: dataplex
    project: ${DATAPLEX_PROJECT}
    readOnly: ${DATAPLEX_READONLY:}
    writeMode: ${DATAPLEX_WRITE_MODE:}

tools:
  search_entries: {type: dataplex-search-entries, source: *source}
  lookup_entry: {type: dataplex-lookup-entry, source: *source}
  search_aspect_types: {type: dataplex-search-aspect-types, source: *source}
  lookup_context: {type: dataplex-lookup-context, source: *source}
  search_dq_scans: {type: dataplex-search-dq-scans, source: *source}
  list_data_products: {type: dataplex-list-data-products, source: *source}
  get_data_product: {type: dataplex-get-data-product, source: *source}
  list_data_assets: {type: dataplex-list-data-assets, source: *source}
  get_data_asset: {type: dataplex-get-data-asset, source: *source}
  create_data_product: {type: dataplex-create-data-product, source: *source}
  update_data_product: {type: dataplex-update-data-product, source: *source}
  create_data_asset: {type: dataplex-create-data-asset, source: *source}
  update_data_asset: {type: dataplex-update-data-asset, source: *source}
  update_data_product_aspects: {type: dataplex-update-data-product-aspects, source: *source}
  generate_data_insights: {type: dataplex-generate-data-insights, source: *source}
  get_data_insights: {type: dataplex-get-data-insights, source: *source}
  get_operation: {type: dataplex-get-operation, source: *source}
  get_run_status: {type: dataplex-get-run-status, source: *source}
  generate_data_profile: {type: dataplex-generate-data-profile, source: *source}
  get_data_profile: {type: dataplex-get-data-profile, source: *source}
  discover_metadata: {type: dataplex-discover-metadata, source: *source}
  get_discovery_results: {type: dataplex-get-discovery-results, source: *source}
  check_data_quality: {type: dataplex-check-data-quality, source: *source}
  get_data_quality_results: {type: dataplex-get-data-quality-results, source: *source}

toolsets:
  discovery: [search_entries, lookup_entry, search_aspect_types, lookup_context, search_dq_scans]
  data-products:
    - search_entries
    - lookup_entry
    - search_aspect_types
    - lookup_context
    - list_data_products
    - get_data_product
    - list_data_assets
    - get_data_asset
    - create_data_product
    - update_data_product
    - create_data_asset
    - update_data_asset
    - update_data_product_aspects
    - get_operation
  enrich:
    - search_entries
    - lookup_entry
    - lookup_context
    - generate_data_insights
    - get_data_insights
    - generate_data_profile
    - get_data_profile
    - discover_metadata
    - get_discovery_results
    - check_data_quality
    - get_data_quality_results
    - get_operation
    - get_run_status
