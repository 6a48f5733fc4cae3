sources:
  &source firestore-source:
    type: firestore
    project: ${FIRESTORE_PROJECT}
    database: ${FIRESTORE_DATABASE:}
    readOnly: ${FIRESTORE_READONLY:}

tools:
  get_documents:
    type: firestore-get-documents
    source: *source
    description: Reads documents by their paths.
  add_documents:
    type: firestore-add-documents
    source: *source
    description: >-
      Adds one document to a collection, under a new id. Read some of the collection's documents first, to keep to their
      fields and types.
  update_document:
    type: firestore-update-document
    source: *source
    description: Changes or deletes fields of one document. Its other fields stay.
  list_collections:
    type: firestore-list-collections
    source: *source
    description: Lists the collections at the root, or under a document.
  delete_documents:
    type: firestore-delete-documents
    source: *source
    description: Deletes documents by their paths. Their subcollections stay.
  query_collection:
    type: firestore-query-collection
    source: *source
    description: Finds the documents of a collection that meet some conditions, in an order and up to a limit.
  get_rules:
    type: firestore-get-rules
    source: *source
    description: Gives the database's active security rules.
  validate_rules:
    type: firestore-validate-rules
    source: *source
    description: Checks the text of security rules for errors, without deploying them.

toolsets:
  data: [get_documents, add_documents, update_document, delete_documents, query_collection, list_collections]
  security: [get_rules, validate_rules]
