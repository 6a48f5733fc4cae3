sources:
  &source looker-source:
    type: looker
    base_url: ${LOOKER_BASE_URL}
    client_id: ${LOOKER_CLIENT_ID:}
    client_secret: ${LOOKER_CLIENT_SECRET:}
    verify_ssl: ${LOOKER_VERIFY_SSL:true}
    use_client_oauth: ${LOOKER_USE_CLIENT_OAUTH:false}
    show_hidden_models: ${LOOKER_SHOW_HIDDEN_MODELS:true}
    show_hidden_explores: ${LOOKER_SHOW_HIDDEN_EXPLORES:true}
    show_hidden_fields: ${LOOKER_SHOW_HIDDEN_FIELDS:true}
    readOnly: ${LOOKER_READONLY:}
    writeMode: ${LOOKER_WRITE_MODE:}

tools:
  health_pulse:
    type: looker-health-pulse
    source: *source
    description: >-
      Runs one check of the instance's health: connections, slow or failing dashboards, slow explores, failed schedules
      or legacy features. It needs access to System Activity.
  health_analyze:
    type: looker-health-analyze
    source: *source
    description: Reports the size and the use of projects, models or explores. On a large instance, name a model.
  health_vacuum:
    type: looker-health-vacuum
    source: *source
    description: Finds explores, joins and fields that no recent query has used. It removes nothing.
  dev_mode:
    type: looker-dev-mode
    source: *source
    description: >-
      Enters or leaves development mode. Files and branches can be changed only there, and queries then use the changed
      LookML.
  get_projects:
    type: looker-get-projects
    source: *source
    description: Lists the LookML projects.
  get_project_files:
    type: looker-get-project-files
    source: *source
    description: Lists a project's files.
  get_project_file:
    type: looker-get-project-file
    source: *source
    description: Gives the text of one of a project's files.
  create_project_file:
    type: looker-create-project-file
    source: *source
    description: Creates a file in a project. It needs development mode.
  update_project_file:
    type: looker-update-project-file
    source: *source
    description: >-
      Replaces the whole text of a project's file. It needs development mode. Run validate_project afterwards.
  delete_project_file:
    type: looker-delete-project-file
    source: *source
    description: Deletes a project's file. It needs development mode.
  get_project_directories:
    type: looker-get-project-directories
    source: *source
    description: Lists a project's directories.
  create_project_directory:
    type: looker-create-project-directory
    source: *source
    description: Creates a directory in a project. It needs development mode.
  delete_project_directory:
    type: looker-delete-project-directory
    source: *source
    description: Deletes a project's directory. It needs development mode.
  validate_project:
    type: looker-validate-project
    source: *source
    description: Checks a project's LookML, and gives each error with its file and line.
  get_connections:
    type: looker-get-connections
    source: *source
    description: Lists the database connections, each with its dialect and whether it has several databases.
  get_connection_schemas:
    type: looker-get-connection-schemas
    source: *source
    description: Lists the schemas of a connection.
  get_connection_databases:
    type: looker-get-connection-databases
    source: *source
    description: Lists the databases of a connection that has several.
  get_connection_tables:
    type: looker-get-connection-tables
    source: *source
    description: Lists the tables of one schema of a connection.
  get_connection_table_columns:
    type: looker-get-connection-table-columns
    source: *source
    description: Lists the columns of some tables, with their types in the database and in Looker.
  get_lookml_tests:
    type: looker-get-lookml-tests
    source: *source
    description: Lists a project's data tests.
  run_lookml_tests:
    type: looker-run-lookml-tests
    source: *source
    description: Runs a project's data tests, and gives the assertions that failed.
  create_view_from_table:
    type: looker-create-view-from-table
    source: *source
    description: Writes a LookML view file for each of some database tables. It needs development mode.
  list_git_branches:
    type: looker-list-git-branches
    source: *source
    description: Lists a project's Git branches.
  get_git_branch:
    type: looker-get-git-branch
    source: *source
    description: Gives the Git branch that is checked out in a project.
  create_git_branch:
    type: looker-create-git-branch
    source: *source
    description: Creates a Git branch and checks it out. It needs development mode.
  switch_git_branch:
    type: looker-switch-git-branch
    source: *source
    description: Checks out a Git branch. It needs development mode. Give no ref unless the branch is to be reset.
  delete_git_branch:
    type: looker-delete-git-branch
    source: *source
    description: Deletes a Git branch. It needs development mode.

toolsets:
  looker_dev_tools:
    [health_pulse, health_analyze, health_vacuum, dev_mode, get_projects, get_project_files, get_project_file,
     create_project_file, update_project_file, delete_project_file, get_project_directories, create_project_directory,
     delete_project_directory, validate_project, get_connections, get_connection_schemas, get_connection_databases,
     get_connection_tables, get_connection_table_columns, get_lookml_tests, run_lookml_tests, create_view_from_table,
     list_git_branches, get_git_branch, create_git_branch, switch_git_branch, delete_git_branch]
