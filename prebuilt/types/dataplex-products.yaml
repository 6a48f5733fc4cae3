# Dataplex's data products, and the assets that they are made of.

shared:
  - &location The data product's location, such as us or us-central1.
  - &product The data product's id.
  - &asset The data asset's id.
  - &filter {required: false, description: 'A filter, such as display_name = "Sales".'}
  - &order {required: false, description: "A field to sort by, such as create_time desc."}
  - &page_size {type: integer, default: 10, description: The most results to give.}
  - &description {required: false, description: What the data product holds and is for.}
  - &owners {type: array, description: The owners., items: An email address.}
  - &groups
    type: array
    required: false
    description: The groups through which people can ask for access.
    items:
      type: map
      description: An id, a displayName, an optional description, and a googleGroup or a serviceAccount or both.
  - &labels {type: map, valueType: string, required: false, description: The data asset's labels.}
  - &roles
    type: map
    required: false
    description: 'The IAM roles of each access group, by its id: {"analysts": ["roles/bigquery.dataViewer"]}.'
  - &mask
    type: array
    required: false
    description: The fields to change. Without it, those that are given change.
    items: The name of one of these arguments.

  - &positive_page_size
    if: args.pageSize <= 0
    fail: pageSize must be positive
  - &list_query {filter: =args.filter or null, orderBy: =args.orderBy or null, pageSize: =args.pageSize}
  - &mask_query
    updateMask: "=join([camel_case(field) for field in compact(args.updateMask)], ',') or null"

  - &product_body
    displayName: =args.displayName or null
    description: =args.description or null
    ownerEmails: =compact(args.ownerEmails)
    accessGroups:
      $for: group in args.accessGroups
      $key: =group.id
      $if: group.id and group.displayName and (group.googleGroup or group.serviceAccount)
      $else: =fail('an access group needs an id, a displayName, and a googleGroup or a serviceAccount')
      $merge: =pick(group, 'id', 'displayName', 'description')
      principal: =compact(pick(group, 'googleGroup', 'serviceAccount'))
  - &access_group_configs
    $for: group in args.accessGroupConfigs
    $key: =group.key
    iamRoles: =compact(group.value) if type(group.value) == 'list' else fail('each access group needs a list of roles')

  # Each of these two needs `item`.
  - &product_summary
    $keepNulls: true
    locationId: =text(split(item.name, '/')[3])
    dataProductId: =text(split(item.name, '/')[5])
    displayName: =text(item.displayName)
    ownerEmails: =item.ownerEmails
    assetCount: =item.assetCount or 0
  - &asset_summary
    $keepNulls: true
    locationId: =text(split(item.name, '/')[3])
    dataProductId: =text(split(item.name, '/')[5])
    dataAssetId: =text(split(item.name, '/')[7])
    resourceUri: =text(item.resource)
    labels: =item.labels

  - &started
    result:
      $let: {parts: "=split(reply.name, '/')"}
      locationId: =parts[3]
      operationId: =parts[5] or fail('the reply names no operation')
---
name: dataplex-list-data-products
sources: [dataplex]
description: Lists the project's data products in all locations.
arguments: {filter: *filter, pageSize: *page_size, orderBy: *order}
steps:
  - *positive_page_size
  - get: /v1/projects/{source.project}/locations/-/dataProducts
    query: *list_query
    pages: {items: reply.dataProducts, limit: =args.pageSize, unreachable: reply.unreachable}
    as: products
  - result:
      $if: products
      $give: {$for: item in products, $give: *product_summary}
---
name: dataplex-get-data-product
sources: [dataplex]
description: Gives a data product with its owners, labels and access groups.
arguments: {locationId: *location, dataProductId: *product}
steps:
  - get: /v1/projects/{source.project}/locations/{args.locationId}/dataProducts/{args.dataProductId}
    as: item
  - result:
      $keepNulls: true
      $merge: *product_summary
      description: =text(item.description)
      labels: =item.labels
      accessGroups:
        $for: group in [entry.value for entry in item.accessGroups]
        id: =text(group.id)
        displayName: =text(group.displayName)
        description: =text(group.description)
        googleGroup: =text(group.principal.googleGroup)
        serviceAccount: =text(group.principal.serviceAccount)
---
name: dataplex-create-data-product
sources: [dataplex]
description: Starts to create a data product, and gives the id of that operation.
arguments:
  locationId: *location
  dataProductId: {required: false, description: The new id. Without it the service makes one up.}
  displayName: The name that people see.
  description: *description
  ownerEmails: *owners
  accessGroups: *groups
steps:
  - if: not args.displayName or not compact(args.ownerEmails)
    fail: a data product needs a displayName and at least one of ownerEmails
  - post: /v1/projects/{source.project}/locations/{args.locationId}/dataProducts
    query: {dataProductId: =args.dataProductId or null}
    body: *product_body
  - *started
---
name: dataplex-update-data-product
sources: [dataplex]
description: Starts to change a data product, and gives the id of that operation.
arguments:
  locationId: *location
  dataProductId: *product
  description: *description
  displayName: {required: false, description: The name that people see.}
  ownerEmails: {<<: *owners, required: false}
  accessGroups: *groups
  updateMask: *mask
steps:
  - patch: /v1/projects/{source.project}/locations/{args.locationId}/dataProducts/{args.dataProductId}
    query: *mask_query
    body: *product_body
  - *started
---
name: dataplex-update-data-product-aspects
sources: [dataplex]
description: Sets aspects of a data product, such as its overview or how often it is refreshed.
fields:
  parameters: {type: array, description: Accepted and not used.}
arguments:
  locationId: *location
  dataProductId: *product
  aspects:
    type: array
    description: The aspects to set. The others stay.
    items:
      type: map
      description: >-
        An aspectTypeId and its data, with a projectId and a locationId if the type is not the data product's own. The
        data of overview has content, and may have contentType (MARKDOWN or HTML) and links, each a url and a title.
        That of refresh-cadence has a frequency such as Daily, and may have refreshTime, thresholdInMinutes and
        cronSchedule.
steps:
  - set:
      aspects:
        $for: aspect in args.aspects
        $let:
          is_googles: =aspect.aspectTypeId in ['overview', 'refresh-cadence']
          project: =aspect.projectId or ('dataplex-types' if is_googles else source.project)
          location: =aspect.locationId or ('global' if is_googles else args.locationId)
        $if: aspect.aspectTypeId and type(aspect.data) == 'map'
        $else: =fail('each aspect needs an aspectTypeId, and a map as its data')
        key: "{project}.{location}.{aspect.aspectTypeId}"
        aspectType: projects/{project}/locations/{location}/aspectTypes/{aspect.aspectTypeId}
        data: =aspect.data
  # The entry's name has the project's number.
  - get: /v3/projects/{source.project}
    service: cloudresourcemanager
    as: project
  - patch: "/v1/projects/{source.project}/locations/{args.locationId}/entryGroups/@dataplex/entries/{+project.name}\
      /locations/{args.locationId}/dataProducts/{args.dataProductId}"
    query: {updateMask: aspects}
    body:
      aspects: {$for: aspect in aspects, $key: =aspect.key, $give: "=omit(aspect, 'key')"}
  - set:
      stored:
        $for: aspect in [entry.value for entry in reply.aspects]
        $let: {parts: "=split(aspect.aspectType, '/')"}
        $if: parts[5]
        projectId: =parts[1]
        locationId: =parts[3]
        aspectTypeId: =parts[5]
        data: =aspect.data or null
  - result:
      name: =text(reply.name)
      entrySource: =pick(reply.entrySource, 'resource', 'displayName', 'description') if reply.entrySource != null
      entryType: =reply.entryType
      $merge: {$keepNulls: true, aspects: =stored or null}
---
name: dataplex-list-data-assets
sources: [dataplex]
description: Lists the assets of a data product.
arguments: {locationId: *location, dataProductId: *product, filter: *filter, pageSize: *page_size, orderBy: *order}
steps:
  - *positive_page_size
  - get: /v1/projects/{source.project}/locations/{args.locationId}/dataProducts/{args.dataProductId}/dataAssets
    query: *list_query
    pages: {items: reply.dataAssets, limit: =args.pageSize}
    as: assets
  - result:
      $if: assets
      $give: {$for: item in assets, $give: *asset_summary}
---
name: dataplex-get-data-asset
sources: [dataplex]
description: Gives an asset of a data product, with the roles that each access group has on it.
arguments: {locationId: *location, dataProductId: *product, dataAssetId: *asset}
steps:
  - get: &asset_path
      "/v1/projects/{source.project}/locations/{args.locationId}/dataProducts/{args.dataProductId}\
      /dataAssets/{args.dataAssetId}"
    as: item
  - result:
      $merge: *asset_summary
      accessGroupConfigs:
        $if: item.accessGroupConfigs
        $give: {$for: group in item.accessGroupConfigs, $key: =group.key, $give: =go_message(group.value)}
---
name: dataplex-create-data-asset
sources: [dataplex]
description: Starts to add a table or another resource to a data product, and gives the id of that operation.
arguments:
  locationId: *location
  dataProductId: *product
  dataAssetId: The new id.
  resourceUri: The resource's full name, such as //bigquery.googleapis.com/projects/P/datasets/D/tables/T.
  labels: *labels
  accessGroupConfigs: *roles
steps:
  - if: not args.dataAssetId or not args.resourceUri
    fail: a data asset needs a dataAssetId and a resourceUri
  - post: /v1/projects/{source.project}/locations/{args.locationId}/dataProducts/{args.dataProductId}/dataAssets
    query: {dataAssetId: =args.dataAssetId}
    body: {resource: =args.resourceUri, labels: =args.labels, accessGroupConfigs: *access_group_configs}
  - *started
---
name: dataplex-update-data-asset
sources: [dataplex]
description: Starts to change the labels or the roles of a data asset, and gives the id of that operation.
arguments:
  locationId: *location
  dataProductId: *product
  dataAssetId: *asset
  labels: *labels
  accessGroupConfigs: *roles
  updateMask: *mask
steps:
  - patch: *asset_path
    query: *mask_query
    body: {labels: =args.labels, accessGroupConfigs: *access_group_configs}
  - *started
