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
  health_analyze:
    type: looker-health-analyze
    source: *source
  health_vacuum:
    type: looker-health-vacuum
    source: *source
  dev_mode:
    type: looker-dev-mode
    source: *source
  get_projects:
    type: looker-get-projects
    source: *source
  get_project_files:
    type: looker-get-project-files
    source: *source
  get_project_file:
    type: looker-get-project-file
    source: *source
  create_project_file:
    type: looker-create-project-file
    source: *source
  update_project_file:
    type: looker-update-project-file
    source: *source
  delete_project_file:
    type: looker-delete-project-file
    source: *source
  get_project_directories:
    type: looker-get-project-directories
    source: *source
  create_project_directory:
    type: looker-create-project-directory
    source: *source
  delete_project_directory:
    type: looker-delete-project-directory
    source: *source
  validate_project:
    type: looker-validate-project
    source: *source
  get_connections:
    type: looker-get-connections
    source: *source
  get_connection_schemas:
    type: looker-get-connection-schemas
    source: *source
  get_connection_databases:
    type: looker-get-connection-databases
    source: *source
  get_connection_tables:
    type: looker-get-connection-tables
    source: *source
  get_connection_table_columns:
    type: looker-get-connection-table-columns
    source: *source
  get_lookml_tests:
    type: looker-get-lookml-tests
    source: *source
  run_lookml_tests:
    type: looker-run-lookml-tests
    source: *source
  create_view_from_table:
    type: looker-create-view-from-table
    source: *source
  list_git_branches:
    type: looker-list-git-branches
    source: *source
  get_git_branch:
    type: looker-get-git-branch
    source: *source
  create_git_branch:
    type: looker-create-git-branch
    source: *source
  switch_git_branch:
    type: looker-switch-git-branch
    source: *source
  delete_git_branch:
    type: looker-delete-git-branch
    source: *source

toolsets:
  looker_dev_tools:
    [health_pulse, health_analyze, health_vacuum, dev_mode, get_projects, get_project_files, get_project_file,
     create_project_file, update_project_file, delete_project_file, get_project_directories, create_project_directory,
     delete_project_directory, validate_project, get_connections, get_connection_schemas, get_connection_databases,
     get_connection_tables, get_connection_table_columns, get_lookml_tests, run_lookml_tests, create_view_from_table,
     list_git_branches, get_git_branch, create_git_branch, switch_git_branch, delete_git_branch]
