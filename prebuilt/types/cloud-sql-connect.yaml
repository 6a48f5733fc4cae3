# Advice on reaching a Cloud SQL instance from a Compute Engine VM.

shared:
  - &engines
    POSTGRES: {type: postgres, port: 5432, database: postgres, scheme: postgresql}
    MYSQL: {type: mysql, port: 3306, database: mysql, scheme: mysql}
    SQLSERVER: {type: sqlserver, port: 1433, database: master, scheme: sqlserver}

  # The names go into commands and connection strings, so only plain ones pass.
  - &check_arguments
    steps:
      - if: not matches(args.instance_connection_name, '[a-z][a-z0-9-]*:[a-z][a-z0-9-]*:[a-z][a-z0-9-]*')
        fail: "'instance_connection_name' must be project:region:instance"
      - if: not matches(args.vm_name, '[a-z][a-z0-9-]*') or not matches(args.vm_zone, '[a-z0-9-]*')
        fail: "'vm_name' and 'vm_zone' can have only small letters, digits and hyphens"
      - if: not matches(args.database_name, '([A-Za-z_][A-Za-z0-9_-]*)?')
        fail: "'database_name' can have only letters, digits, underscores and hyphens"
      - if: args.language and lower(args.language) not in languages
        fail: "'language' must be one of {join(languages, ', ')}"

  # Needs `project`, and gives `vm` and `zone`.
  - &find_vm
    steps:
      - if: args.vm_zone
        get: /compute/v1/projects/{project}/zones/{args.vm_zone}/instances/{args.vm_name}
        service: compute
        as: vm
      - if: not args.vm_zone
        steps:
          - get: /compute/v1/projects/{project}/aggregated/instances
            service: compute
            query: {filter: "name eq {quote(args.vm_name)}"}
            pages: {items: "flatten([scope.value.instances for scope in reply.items])"}
            as: found
          - if: not found
            fail: the project {project} has no VM named {args.vm_name}
          - if: size(found) > 1
            fail: "several VMs have that name; give 'vm_zone': {join([split(m.zone, '/')[-1] for m in found], ' or ')}"
          - set:
              vm: =found[0]
      - set:
          zone: =args.vm_zone or split(vm.zone, '/')[-1]

  - &checks
    - name: Cloud SQL Private IP
      status: ='pass' if private_ip else 'warn'
      message: ='Its private address is ' + private_ip + '.' if private_ip else 'It has no private address.'
    - $if: public_ip or not private_ip
      name: Cloud SQL Public IP
      status: ='info' if public_ip else 'fail'
      message: ='Its public address is ' + public_ip + '.' if public_ip else 'It has no public address either.'
    - $if: private_ip and sql_network and vm_network
      name: VPC Network Alignment
      status: ='pass' if is_direct else 'warn'
      message: The instance is on the network {sql_network}, and the VM on {vm_network}.
    - name: VM Service Account
      status: ='info' if account else 'warn'
      message: ='The VM runs as ' + account + '.' if account else 'The VM has no service account.'

  - &direct_method
    method: direct_private_ip
    name: Direct Private IP Connection
    description: The VM shares the instance's network, so a driver can connect straight to its private address.
    priority: 1
    security: high
    complexity: low
    performance: optimal
    requirements: [A firewall that lets the VM reach the database's port]
  - &proxy_method
    method: auth_proxy
    name: Cloud SQL Auth Proxy ({'Private' if private_ip else 'Public'} IP)
    description: A proxy on the VM signs in with IAM, encrypts the traffic and listens on a local port.
    priority: =2 if is_direct else 1
    security: ='very high' if private_ip else 'high'
    complexity: medium
    performance: ='excellent' if private_ip else 'good'
    requirements: [The proxy running on the VM, A service account with roles/cloudsql.client]
    considerations:
      $if: not is_direct
      $give:
        - >-
          ='The proxy makes no route: the VM needs one to the private address.' if private_ip
          else 'The VM needs a route to the internet.'
  - &connector_method
    method: connector
    name: Cloud SQL Connector Library
    description: A library does the proxy's work inside the application.
    priority: 3
    security: very high
    complexity: low
    performance: excellent
    requirements: ["An application in Python, Node.js, Java or Go", A service account with roles/cloudsql.client]

  - &setup_steps
    - title: Enable the Cloud SQL Admin API
      description: The proxy and the connectors call it.
      command: gcloud services enable sqladmin.googleapis.com --project={project}
    - title: Let the VM connect
      description: Give the client's role to its service account.
      command: >-
        gcloud projects add-iam-policy-binding {project} --role=roles/cloudsql.client
        --member=serviceAccount:{account or 'SERVICE_ACCOUNT'}
    - $if: is_direct
      title: Check the route
      description: Run this on the VM.
      command: nc -vz {host} {engine.port}
    - $if: proxy_command
      title: Install the proxy
      description: Run this on the VM, with the number of its latest release for VERSION.
      command: >-
        curl -fLo cloud-sql-proxy
        https://storage.googleapis.com/cloud-sql-connectors/cloud-sql-proxy/VERSION/cloud-sql-proxy.linux.amd64
        && chmod +x cloud-sql-proxy
    - $if: proxy_command
      title: Start the proxy
      description: It has to run for as long as the application does.
      command: =proxy_command
    - $if: host
      title: Connect
      description: Point the application at {host}:{engine.port}.

  - &snippets
    python:
      $let:
        drivers:
          postgres: {package: psycopg, database: dbname}
          mysql: {package: pymysql, database: database}
          sqlserver: {package: pymssql, database: database}
        driver: =drivers[engine.type]
      dependencies: [=driver.package]
      code: |
        import os

        import {driver.package}

        connection = {driver.package}.connect(
            host="{host}",
            port={engine.port},
            user=os.environ["DB_USER"],
            password=os.environ["DB_PASS"],
            {driver.database}="{database}",
        )
    nodejs:
      $let:
        drivers:
          postgres: {package: pg, module: pg, open: new driver.Pool, host: host}
          mysql: {package: mysql2, module: mysql2/promise, open: driver.createPool, host: host}
          sqlserver: {package: mssql, module: mssql, open: await driver.connect, host: server}
        driver: =drivers[engine.type]
      dependencies: [=driver.package]
      code: |
        import driver from "{driver.module}";

        const pool = {driver.open}({{
          {driver.host}: "{host}",
          port: {engine.port},
          user: process.env.DB_USER,
          password: process.env.DB_PASS,
          database: "{database}",
        });
    java:
      $let:
        drivers:
          postgres: org.postgresql:postgresql
          mysql: com.mysql:mysql-connector-j
          sqlserver: com.microsoft.sqlserver:mssql-jdbc
      dependencies: ["=drivers[engine.type]"]
      code: |
        java.sql.Connection connection = java.sql.DriverManager.getConnection(
            "{jdbc}", System.getenv("DB_USER"), System.getenv("DB_PASS"));
    go:
      $let:
        drivers:
          postgres: {package: github.com/jackc/pgx/v5/stdlib, name: pgx}
          mysql: {package: github.com/go-sql-driver/mysql, name: mysql}
          sqlserver: {package: github.com/microsoft/go-mssqldb, name: sqlserver}
        driver: =drivers[engine.type]
        address: '"{engine.scheme}://" + url.UserPassword(user, password).String() + "@{place}"'
        mysql_address: 'user + ":" + password + "@tcp({host}:{engine.port})/{database}"'
      dependencies: [=driver.package]
      code: |
        // Import _ "{driver.package}" for the driver.
        user, password := os.Getenv("DB_USER"), os.Getenv("DB_PASS")
        db, err := sql.Open("{driver.name}", {mysql_address if engine.type == 'mysql' else address})
---
name: cloud-sql-connect-gce
sources: [cloud-sql-admin]
description: >-
  Works out how a Compute Engine VM can reach a Cloud SQL instance. Gives checks of the network, the best method, the
  steps to set it up, connection strings and sample code. It changes nothing.
arguments:
  instance_connection_name: The instance, as project:region:instance.
  vm_name: The VM, which is in the same project.
  vm_zone: {default: "", description: The VM's zone. It is looked up without this.}
  database_name: {default: "", description: The database. The engine's usual one without this.}
  language: {default: "", description: "For sample code: python, nodejs, java or go."}
steps:
  - set:
      languages: [python, nodejs, java, go]
      engines: *engines
      names: =split(args.instance_connection_name, ':')
      project: =names[0]
  - *check_arguments
  - get: /v1/projects/{project}/instances/{names[2]}
    as: instance
  - set:
      engine: =engines[split(instance.databaseVersion, '_')[0]] or fail('the instance has an unknown engine')
  - *find_vm
  - set:
      database: =args.database_name or engine.database
      private_ip: =[address.ipAddress for address in instance.ipAddresses if address.type == 'PRIVATE'][0]
      public_ip: =[address.ipAddress for address in instance.ipAddresses if address.type == 'PRIMARY'][0]
      sql_network: =split(instance.settings.ipConfiguration.privateNetwork, '/')[-1]
      vm_network: =split(vm.networkInterfaces[0].network, '/')[-1]
      account: =vm.serviceAccounts[0].email
      is_direct: =private_ip and sql_network and sql_network == vm_network
      host: =private_ip if is_direct else '127.0.0.1' if private_ip or public_ip
      proxy_command:
        $if: host and not is_direct
        $give: ./cloud-sql-proxy {'--private-ip ' if private_ip}{args.instance_connection_name}
      place: "{host}:{engine.port}{'?database=' if engine.type == 'sqlserver' else '/'}{database}"
      jdbc: jdbc:{engine.scheme}://{replace(place, '?database=', ';databaseName=')}
      methods:
        - {$if: is_direct, $give: *direct_method}
        - {$if: host, $give: *proxy_method}
      setup: *setup_steps
      snippets: *snippets
      advice:
        - ='A private address would keep the traffic off the internet.' if not private_ip
        - ='The private address needs a route from the network of the VM.' if private_ip and not is_direct
        - =account + ' needs roles/cloudsql.client.' if account
  - result:
      instanceConnectionName: =args.instance_connection_name
      project: =project
      region: =names[1]
      databaseType: =engine.type
      databaseVersion: =instance.databaseVersion
      computeType: gce
      computeResource: =args.vm_name
      computeLocation: =zone
      validation:
        valid: =host != null
        checks: *checks
        issues: {$if: not host, $give: [The instance has neither a private nor a public address.]}
        recommendations: =advice or null
      recommendedMethod:
        $if: host
        $give: =methods[0]
        $else: {method: "", name: "", description: "", priority: 0, security: "", complexity: "", performance: "",
          requirements: null}
      alternativeMethods: ["=methods[1]", *connector_method]
      connectionStrings:
        host: =host
        port: =engine.port
        dsn: =engine.scheme + '://USER:PASS@' + place if host
        jdbc: =jdbc if host
      environmentConfig:
        environmentVariables:
          DB_USER: <your-database-user>
          DB_PASS: <your-database-password>
          DB_NAME: =database
          DB_HOST: =host
          DB_PORT: =text(engine.port) if host
        authProxyCommand: =proxy_command
      setupSteps: {$for: index in range(size(setup)), order: =index + 1, $merge: "=setup[index]"}
      codeSnippet:
        $if: args.language and host
        language: =lower(args.language)
        $merge: =snippets[lower(args.language)]
        notes: [Set DB_USER and DB_PASS in the environment.]
      availableLanguages: =languages
      requiredIamRoles: [roles/cloudsql.client]
      requiredApis: [sqladmin.googleapis.com, compute.googleapis.com]
