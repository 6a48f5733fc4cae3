# Cloud Logging. Upstream gives each list as one value, which is null if it is empty.

shared:
  - &check_limit
    if: args.limit < 0
    fail: "'limit' cannot be negative"

  - &details
    $if: args.verbose
    insertId: =entry.insertId or ''
    labels: =entry.labels or null
    trace: =entry.trace or null
    spanId: =entry.spanId or null
    httpRequest:
      $let: {request: =entry.httpRequest}
      $if: request != null
      status: =request.status or 0
      latency: =short_duration(request.latency) or '0s'
      $merge:
        $for: key in ['remoteIp', 'requestMethod', 'requestUrl', 'userAgent']
        $key: =key
        $give: =request[key] or ''
    operation:
      $if: entry.operation != null
      id: =entry.operation.id or ''
      producer: =entry.operation.producer or ''
      first: =entry.operation.first or false
      last: =entry.operation.last or false
    sourceLocation:
      $if: entry.sourceLocation != null
      file: =entry.sourceLocation.file or ''
      line: =int(entry.sourceLocation.line) or 0
      function: =entry.sourceLocation.function or ''

  # What the JSON of an audit log's payload does not tell go_message.
  - &audit_log
    request: json
    response: json
    metadata: json
    resourceOriginalState: json
    numResponseItems: integer
    authenticationInfo: {thirdPartyPrincipal: json}
    authorizationInfo: {resourceAttributes: {labels: json, annotations: json}}
    requestMetadata:
      requestAttributes: {time: time, size: integer, headers: json, auth: {claims: json}}
      destinationAttributes: {port: integer, labels: json}
---
name: cloud-logging-admin-list-log-names
sources: [cloud-logging-admin]
description: Lists the names of the project's logs.
arguments:
  limit: {type: integer, required: false, description: The most names to give. 200 without it.}
steps:
  - *check_limit
  - get: /v2/projects/{source.project}/logs
    pages: {items: reply.logNames, limit: =args.limit or 200}
    as: names
  - result: =[replace(split(name, '/logs/')[-1], '%2F', '/') for name in names] or null
---
name: cloud-logging-admin-list-resource-types
sources: [cloud-logging-admin]
description: Lists the types of resource that log entries can come from.
steps:
  - get: /v2/monitoredResourceDescriptors
    pages: {items: "[descriptor.type for descriptor in reply.resourceDescriptors]"}
    as: types
  - result: =sort(types) or null
---
name: cloud-logging-admin-query-logs
sources: [cloud-logging-admin]
description: Gives the log entries that match a filter, within a span of time.
arguments:
  filter:
    required: false
    description: >-
      A condition in the Logging query language, such as resource.type="cloudsql_database" AND severity>=ERROR AND
      textPayload:"deadlock".
  newestFirst: {type: boolean, required: false, description: Start with the newest entry instead of the oldest.}
  startTime: {required: false, description: "The earliest time, such as 2025-01-07T10:00:00Z. 30 days ago without it."}
  endTime: {required: false, description: The latest time. Now without it.}
  verbose: {type: boolean, required: false, description: "Add each entry's id, labels, trace, request and origin."}
  limit: {type: integer, required: false, description: The most entries to give. 200 without it.}
steps:
  - *check_limit
  - if: "[time for time in [args.startTime, args.endTime] if time and not add_seconds(time, 0)]"
    fail: "'startTime' and 'endTime' must be in RFC 3339, such as 2025-01-07T10:00:00Z"
  - set:
      audit_log: *audit_log
      conditions:
        # A comment at the filter's end would swallow the times.
        - =args.filter + ('\n' if '--' in args.filter else '') if args.filter
        - timestamp>={quote(args.startTime or add_seconds(now(), -30 * 86400))}
        - ='timestamp<=' + quote(args.endTime) if args.endTime
  - post: /v2/entries:list
    writes: false
    body:
      resourceNames: ["projects/{source.project}"]
      filter: =join(conditions, ' AND ')
      orderBy: ='timestamp desc' if args.newestFirst
    pages: {items: reply.entries, inBody: true, limit: =args.limit or 200}
    as: entries
  - result:
      $if: entries
      $give:
        $for: entry in entries
        $let:
          severity: =entry.severity or 'DEFAULT'
          message: =go_message(omit(entry.protoPayload, '@type'), audit_log) if entry.protoPayload
        logName: =replace(entry.logName, '%2F', '/')
        timestamp: "{slice(entry.timestamp, 0, 19)}Z"
        severity: =slice(severity, 0, 1) + lower(slice(severity, 1))
        resource:
          $keepNulls: true
          type: =entry.resource.type or ''
          labels: =entry.resource.labels or null
        payload: =[entry.textPayload, entry.jsonPayload, message][0]
        $merge: *details
