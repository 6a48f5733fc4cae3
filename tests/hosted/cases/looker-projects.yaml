source: {type: looker, base_url: $URL, client_id: id, client_secret: secret}
ignore: [POST /api/4.0/login, GET /api/4.0/versions]
shared:
  - &project {project_id: store}
  - &file {<<: *project, file_path: views/a & b.view.lkml}
  - &content {<<: *file, file_content: "view: a {\n  sql_table_name: é ;;\n}\n"}
  - &directory {<<: *project, directory_path: views/old}
  - &branch {name: dev/ana, remote: origin, error: null, is_local: true, ahead_count: 0, commit_at: 1736244000}
  - &named {<<: *project, branch: dev/ana}
  - &error {severity: error, message: Unknown view., file_path: store/a.lkml, line_number: 3, help_url: null}
  - &done {$status: 204}
replies:
  POST /api/4.0/login: {access_token: session, token_type: Bearer, expires_in: 3600}
  GET /api/4.0/user: {id: "7", first_name: Ana, last_name: Lima, personal_folder_id: "70"}
  PATCH /api/4.0/session: {workspace_id: {$echo: body.workspace_id}, sudo_user_id: null}
  GET /api/4.0/projects: [{id: store, name: Store}]
  GET /api/4.0/projects/store/files:
    - {id: a.view.lkml, path: views/a.view.lkml, title: a, type: view, extension: .lkml, editable: true, mime_type: x}
  GET /api/4.0/projects/store/file/content: {$text: "view: a {}\n"}
  GET /api/4.0/projects/store/directories: [views, views/old]
  POST /api/4.0/projects/store/files: *done
  PUT /api/4.0/projects/store/files: *done
  DELETE /api/4.0/projects/store/*: *done
  POST /api/4.0/projects/store/directories: *done
  POST /api/4.0/projects/store/generate: *done
  POST /api/4.0/projects/store/validate: {errors: [*error], models_not_validated: [], computation_time: 0.5}
  GET /api/4.0/projects/store/lookml_tests: [{model_name: shop, name: ids_are_unique, file: a.lkml, line: null}]
  GET /api/4.0/projects/store/lookml_tests/run:
    - {model_name: shop, test_name: ids_are_unique, assertions_failed: 1, errors: [*error], success: false}
  GET /api/4.0/projects/store/git_branches: [*branch]
  GET /api/4.0/projects/store/git_branch: *branch
  POST /api/4.0/projects/store/git_branch: *branch
  PUT /api/4.0/projects/store/git_branch: *branch
cases:
  - {type: looker-dev-mode, optional: {devMode: false}}
  - type: looker-get-projects
  - {type: looker-get-project-files, required: *project}
  - {type: looker-get-project-file, required: *file}
  - {type: looker-create-project-file, required: *content, writes: [POST *]}
  - type: looker-create-project-file
    required: *content
    replies: {POST /api/4.0/projects/store/files: {$status: 400, $body: {message: Developer mode required.}}}
    fails: Developer mode required.
  - {type: looker-update-project-file, required: *content, writes: [PUT *]}
  - {type: looker-delete-project-file, required: *file, writes: [DELETE *]}
  - {type: looker-get-project-directories, required: *project}
  - {type: looker-create-project-directory, required: *directory, writes: [POST *]}
  - {type: looker-delete-project-directory, required: *directory, writes: [DELETE *]}
  - type: looker-create-view-from-table
    required: {<<: *project, connection: dw, tables: [{schema: public, table_name: orders}]}
    optional:
      folder_name: generated
      tables: [{schema: public, table_name: orders, primary_key: id, base_view: false, columns: [{column_name: id}]}]
    writes: [POST *]
  - type: looker-create-view-from-table
    required: {<<: *project, connection: dw, tables: [{table_name: orders}]}
    fails: needs its schema
  - {type: looker-validate-project, required: *project}
  - {type: looker-get-lookml-tests, required: *project, optional: {file_id: a.lkml}}
  - {type: looker-run-lookml-tests, required: *project, optional: {file_id: a.lkml, test: ids_are_unique, model: shop}}
  - {type: looker-list-git-branches, required: *project}
  - {type: looker-get-git-branch, required: *project}
  - {type: looker-create-git-branch, required: *named, optional: {ref: origin/main}, writes: [POST *]}
  - {type: looker-switch-git-branch, required: *named, optional: {ref: origin/main}, writes: [PUT *]}
  - {type: looker-delete-git-branch, required: *named, writes: [DELETE *]}
