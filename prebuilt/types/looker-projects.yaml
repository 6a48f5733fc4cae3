# Looker: the files, branches and tests of LookML projects. See looker-models.yaml.

shared:
  - &reads {readOnlyHint: true, destructiveHint: false, openWorldHint: false}
  - &adds {readOnlyHint: false, destructiveHint: false, openWorldHint: false}
  - &changes {readOnlyHint: false, destructiveHint: true, openWorldHint: false}
  - &project {project_id: The project's id.}
  - &file {<<: *project, file_path: "The file's path in the project, such as views/orders.view.lkml."}
  - &file_and_content {<<: *file, file_content: The whole text of the file.}
  - &directory {<<: *project, directory_path: The directory's path in the project.}
  - &branch {<<: *project, branch: The branch's name.}
  - &test_file {required: false, description: Only the tests in the file with this id.}
  - &give_reply {result: =tidy(reply)}
---
# The workspace is a setting of the session, so that choosing it writes nothing.
name: looker-dev-mode
sources: [looker]
description: >-
  Enters or leaves development mode. Files and branches can be changed only there, and queries then use the changed
  LookML.
annotations: *reads
arguments:
  devMode: {type: boolean, default: true, description: "True enters development mode, and false leaves it."}
steps:
  - patch: /session
    writes: false
    body:
      workspace_id: ='dev' if args.devMode else 'production'
  - set: {workspace: =keep_workspace(reply.workspace_id)}
  - *give_reply
---
name: looker-get-projects
sources: [looker]
description: Lists the LookML projects.
annotations: *reads
steps:
  - get: /projects
    query: {fields: "id,name"}
  - items: {$for: project in reply, project_id: =project.id, project_name: =project.name}
---
name: looker-get-project-files
sources: [looker]
description: Lists a project's files.
annotations: *reads
arguments: *project
steps:
  - get: /projects/{args.project_id}/files
  - items: =[pick(file, 'id', 'path', 'title', 'type', 'extension', 'editable') for file in reply]
---
name: looker-get-project-file
sources: [looker]
description: Gives the text of one of a project's files.
annotations: *reads
arguments: *file
steps:
  - get: /projects/{args.project_id}/file/content
    query: {file_path: =args.file_path}
    read: text
  - result: {type: text, text: =reply}
---
name: looker-create-project-file
sources: [looker]
description: Creates a file in a project. It needs development mode.
annotations: *adds
arguments: *file_and_content
steps:
  - post: /projects/{args.project_id}/files
    body: {path: =args.file_path, content: =args.file_content}
    read: text
  - result: {type: text, text: "created file {args.file_path} in project {args.project_id}"}
---
name: looker-update-project-file
sources: [looker]
description: Replaces the whole text of a project's file. It needs development mode. Run validate_project afterwards.
annotations: *changes
arguments: *file_and_content
steps:
  - put: /projects/{args.project_id}/files
    body: {path: =args.file_path, content: =args.file_content}
    read: text
  - result: {type: text, text: "updated file {args.file_path} in project {args.project_id}"}
---
name: looker-delete-project-file
sources: [looker]
description: Deletes a project's file. It needs development mode.
annotations: *changes
arguments: *file
steps:
  - delete: /projects/{args.project_id}/files
    query: {file_path: =args.file_path}
    read: text
  - result: {type: text, text: "deleted file {args.file_path} in project {args.project_id}"}
---
name: looker-get-project-directories
sources: [looker]
description: Lists a project's directories.
annotations: *reads
arguments: *project
steps:
  - get: /projects/{args.project_id}/directories
    read: text
---
name: looker-create-project-directory
sources: [looker]
description: Creates a directory in a project. It needs development mode.
annotations: *adds
arguments: *directory
steps:
  - post: /projects/{args.project_id}/directories
    body: {path: =args.directory_path}
    read: text
  - result: Created directory {args.directory_path} in project {args.project_id}
---
name: looker-delete-project-directory
sources: [looker]
description: Deletes a project's directory. It needs development mode.
annotations: *changes
arguments: *directory
steps:
  - delete: /projects/{args.project_id}/directories
    query: {path: =args.directory_path}
    read: text
  - result: Deleted directory {args.directory_path} in project {args.project_id}
---
name: looker-create-view-from-table
sources: [looker]
description: Writes a LookML view file for each of some database tables. It needs development mode.
annotations: *adds
arguments:
  <<: *project
  connection: The connection's name.
  tables:
    type: array
    description: The tables to write views for.
    items:
      type: map
      description: >-
        It has a schema and a table_name. It may have a primary_key, base_view: true, and the columns to take, as
        [{"column_name": "id"}].
  folder_name: {default: views, description: The directory for the new files.}
steps:
  - post: /projects/{args.project_id}/generate
    query: {connection: =args.connection, file_type_for_explores: none, folder_name: =args.folder_name}
    body:
      tables:
        $for: table in args.tables
        schema: =table.schema or fail('each table needs its schema')
        table_name: =table.table_name or fail('each table needs its table_name')
        $merge: =pick(table, 'primary_key', 'base_view')
        columns:
          $if: table.columns
          $give:
            $for: column in table.columns
            column_name: =column.column_name or fail('each column needs its column_name')
    read: text
  - result:
      status: success
      message: Triggered view generation for project {args.project_id} in folder {args.folder_name}
---
name: looker-validate-project
sources: [looker]
description: Checks a project's LookML, and gives each error with its file and line.
annotations: *reads
arguments: *project
steps:
  - post: /projects/{args.project_id}/validate
    writes: false
  - *give_reply
---
name: looker-get-lookml-tests
sources: [looker]
description: Lists a project's data tests.
annotations: *reads
arguments:
  <<: *project
  file_id: *test_file
steps:
  - get: /projects/{args.project_id}/lookml_tests
    query: {file_id: =args.file_id or null}
  - *give_reply
---
name: looker-run-lookml-tests
sources: [looker]
description: Runs a project's data tests, and gives the assertions that failed.
annotations: *reads
arguments:
  <<: *project
  file_id: *test_file
  test: {required: false, description: Only the test of this name.}
  model: {required: false, description: Only the tests of this model.}
steps:
  - get: /projects/{args.project_id}/lookml_tests/run
    query: =compact(pick(args, 'file_id', 'test', 'model'))
  - *give_reply
---
name: looker-list-git-branches
sources: [looker]
description: Lists a project's Git branches.
annotations: *reads
arguments: *project
steps:
  - get: /projects/{args.project_id}/git_branches
  - *give_reply
---
name: looker-get-git-branch
sources: [looker]
description: Gives the Git branch that is checked out in a project.
annotations: *reads
arguments: *project
steps:
  - get: /projects/{args.project_id}/git_branch
  - *give_reply
---
name: looker-create-git-branch
sources: [looker]
description: Creates a Git branch and checks it out. It needs development mode.
annotations: *adds
arguments:
  <<: *branch
  ref: {default: "", description: "The commit, tag or branch to start from. Without it, the current head."}
steps:
  - post: /projects/{args.project_id}/git_branch
    body: &name_and_ref
      name: =args.branch or fail("'branch' cannot be empty")
      ref: =args.ref or null
  - *give_reply
---
name: looker-switch-git-branch
sources: [looker]
description: Checks out a Git branch. It needs development mode. Give no ref unless the branch is to be reset.
annotations: *changes
arguments:
  <<: *branch
  ref:
    default: ""
    description: A commit, tag or branch to reset the branch to. This discards its later commits, on the remote too.
steps:
  - put: /projects/{args.project_id}/git_branch
    body: *name_and_ref
  - *give_reply
---
name: looker-delete-git-branch
sources: [looker]
description: Deletes a Git branch. It needs development mode.
annotations: *changes
arguments: *branch
steps:
  # Git admits neither in a name, and a server that decodes the path would follow them to another resource.
  - if: matches(args.branch, '(?s).*(\.\.|\\\\).*')
    fail: a branch's name cannot have ".." or a backslash
  - delete: /projects/{args.project_id}/git_branch/{%args.branch}
    read: text
  - result: Deleted branch {args.branch}
