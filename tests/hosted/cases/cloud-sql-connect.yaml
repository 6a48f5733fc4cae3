source: {type: cloud-sql-admin}
discovery: {sqladmin.googleapis.com: sqladmin.v1, compute.googleapis.com: compute.v1}
masks: # The prose, the commands and the sample code are our own.
  - '(?:(?<="message": ")|(?<="description": ")|(?<="title": ")|(?<="command": ")|(?<="code": "))(?:[^"\\]|\\.)*'
  - '(?:(?<="requirements": \[")|(?<="considerations": \[")|(?<="recommendations": \[")).*?(?="\])'
  - '(?:(?<="issues": \[")|(?<="dependencies": \[")|(?<="notes": \[")).*?(?="\])'
shared:
  - &vm
    name: web
    zone: https://www.googleapis.com/compute/v1/projects/acme-shop/zones/europe-west1-b
    networkInterfaces: [{network: https://www.googleapis.com/compute/v1/projects/acme-shop/global/networks/main}]
    serviceAccounts: [{email: web@acme-shop.iam.gserviceaccount.com}]
  - &private
    name: shop
    databaseVersion: POSTGRES_17
    ipAddresses: [{type: PRIVATE, ipAddress: 10.0.0.3}]
    settings: {ipConfiguration: {privateNetwork: projects/acme-shop/global/networks/main}}
  - &names {instance_connection_name: "acme-shop:europe-west1:shop", vm_name: web}
replies:
  GET /v1/projects/acme-shop/instances/shop: *private
  GET /compute/v1/projects/acme-shop/zones/europe-west1-b/instances/web: *vm
  GET /compute/v1/projects/acme-shop/aggregated/instances:
    $sequence:
      - {items: {zones/us-east1-b: {warning: {code: NO_RESULTS_ON_PAGE}}}, nextPageToken: n}
      - {items: {zones/europe-west1-b: {instances: [*vm]}}}
cases:
  - type: cloud-sql-connect-gce
    required: *names
    optional: {vm_zone: europe-west1-b, database_name: sales, language: Python}
  - type: cloud-sql-connect-gce
    required: {<<: *names, language: go}
    replies:
      GET /v1/projects/acme-shop/instances/shop:
        <<: *private
        databaseVersion: SQLSERVER_2022_STANDARD
        settings: {ipConfiguration: {privateNetwork: projects/acme-shop/global/networks/other}}
  - type: cloud-sql-connect-gce
    required: {<<: *names, vm_zone: europe-west1-b, language: nodejs}
    optional: {language: java}
    replies:
      GET /v1/projects/acme-shop/instances/shop:
        {databaseVersion: MYSQL_8_4, ipAddresses: [{type: PRIMARY, ipAddress: 192.0.2.7}]}
      GET /compute/v1/projects/acme-shop/zones/europe-west1-b/instances/web: {name: web}
  - type: cloud-sql-connect-gce
    required: *names
    replies: {GET /v1/projects/acme-shop/instances/shop: {databaseVersion: POSTGRES_17}}
  - type: cloud-sql-connect-gce
    required: *names
    replies: {GET /compute/v1/projects/acme-shop/aggregated/instances: {}}
    fails: has no VM named web
  - type: cloud-sql-connect-gce
    required: *names
    replies:
      GET /compute/v1/projects/acme-shop/aggregated/instances:
        items: {zones/a: {instances: [*vm]}, zones/b: {instances: [{name: web, zone: zones/b}]}}
    fails: europe-west1-b or b
  - type: cloud-sql-connect-gce
    required: {<<: *names, vm_name: 'web" OR name eq ".*'}
    fails: only small letters
  - type: cloud-sql-connect-gce
    required: {<<: *names, instance_connection_name: shop}
    fails: project:region:instance
  - type: cloud-sql-connect-gce
    required: {<<: *names, language: cobol}
    fails: must be one of
