source: {type: cloud-logging-admin, project: acme}
masks: ['(?<=timestamp>=\\")(?!2025-01-07)\d{4}-\d\d-\d\dT[\d:]{8}Z'] # thirty days before the call
shared:
  - &entry
    logName: projects/acme/logs/cloudsql.googleapis.com%2Fpostgres.log
    timestamp: 2025-01-07T10:00:00.120Z
    resource: {type: cloudsql_database, labels: {database_id: "acme:shop"}}
  - &entries
    - {<<: *entry, resource: {type: global}}
    - {<<: *entry, severity: WARNING, jsonPayload: {tookMs: 1.5, inner: {none: null}}, httpRequest: {}, operation: {}}
    - <<: *entry
      severity: EMERGENCY
      textPayload: 'deadlock "é"'
      insertId: i-1
      labels: {pod: a}
      trace: projects/acme/traces/t
      httpRequest:
        {requestMethod: GET, requestUrl: "https://example.com/a?b=c", status: 200, userAgent: curl, remoteIp: 192.0.2.1, latency: 0.250s}
      operation: {id: o, producer: p, first: true}
      sourceLocation: {file: main.c, line: "12", function: main}
cases:
  - type: cloud-logging-admin-list-log-names
    optional: {limit: 2}
    replies:
      ListLogs:
        $sequence:
          - {logNames: [projects/acme/logs/cloudaudit.googleapis.com%2Factivity], nextPageToken: n}
          - {logNames: [projects/acme/logs/stdout, projects/acme/logs/stderr]}
  - type: cloud-logging-admin-list-log-names
    replies: {ListLogs: {}}
  - type: cloud-logging-admin-list-log-names
    required: {limit: -1}
    fails: cannot be negative
  - type: cloud-logging-admin-list-resource-types
    replies:
      ListMonitoredResourceDescriptors:
        $sequence:
          - {resourceDescriptors: [{type: gce_instance, displayName: VM}], nextPageToken: n}
          - {resourceDescriptors: [{type: cloudsql_database}]}
  - type: cloud-logging-admin-query-logs
    optional:
      filter: severity>=ERROR OR textPayload:"deadlock"
      newestFirst: true
      startTime: 2025-01-07T00:00:00+01:00
      endTime: 2025-01-08T00:00:00.5Z
      verbose: true
      limit: 3
    replies: {ListLogEntries: {$sequence: [{nextPageToken: n}, {entries: *entries, nextPageToken: m}, {entries: [*entry]}]}}
  - type: cloud-logging-admin-query-logs
    replies: {ListLogEntries: {}}
  - type: cloud-logging-admin-query-logs
    replies:
      ListLogEntries:
        entries:
          - <<: *entry
            protoPayload:
              "@type": type.googleapis.com/google.cloud.audit.AuditLog
              serviceName: cloudsql.googleapis.com
              methodName: cloudsql.instances.update
              numResponseItems: "2"
              status: {code: 7, message: Denied.}
              authenticationInfo: {principalEmail: ana@example.com}
              authorizationInfo: [{permission: cloudsql.instances.update, granted: true, resourceAttributes: {name: n}}]
              requestMetadata: {callerIp: 192.0.2.1, requestAttributes: {time: 2025-01-07T10:00:00.120Z}}
              request: {"@type": t, dataDiskSizeGb: "100", startTime: 2025-01-07T10:00:00Z}
  - type: cloud-logging-admin-query-logs
    required: {startTime: '2025-01-07T00:00:00Z" OR "'}
    fails: RFC 3339
