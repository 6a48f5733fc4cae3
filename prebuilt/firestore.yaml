sources:
  &source firestore-source:
    type: firestore
    project: ${FIRESTORE_PROJECT}
    database: ${FIRESTORE_DATABASE:}
    readOnly: ${FIRESTORE_READONLY:}
    writeMode: ${FIRESTORE_WRITE_MODE:}

tools:
  get_documents: {type: firestore-get-documents, source: *source}
  add_documents: {type: firestore-add-documents, source: *source}
  update_document: {type: firestore-update-document, source: *source}
  list_collections: {type: firestore-list-collections, source: *source}
  delete_documents: {type: firestore-delete-documents, source: *source}
  query_collection: {type: firestore-query-collection, source: *source}
  get_rules: {type: firestore-get-rules, source: *source}
  validate_rules: {type: firestore-validate-rules, source: *source}

toolsets:
  data: [get_documents, add_documents, update_document, delete_documents, query_collection, list_collections]
  security: [get_rules, validate_rules]
