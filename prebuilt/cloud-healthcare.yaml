sources:
  &source healthcare-source:
    type: cloud-healthcare
    project: ${CLOUD_HEALTHCARE_PROJECT}
    region: ${CLOUD_HEALTHCARE_REGION}
    dataset: ${CLOUD_HEALTHCARE_DATASET}
    useClientOAuth: ${CLOUD_HEALTHCARE_USE_CLIENT_OAUTH:false}
    allowedFhirStores: ${CLOUD_HEALTHCARE_ALLOWED_FHIR_STORES:}
    allowedDicomStores: ${CLOUD_HEALTHCARE_ALLOWED_DICOM_STORES:}

tools:
  get_dataset: {type: cloud-healthcare-get-dataset, source: *source}
  list_dicom_stores: {type: cloud-healthcare-list-dicom-stores, source: *source}
  list_fhir_stores: {type: cloud-healthcare-list-fhir-stores, source: *source}
  get_fhir_store: {type: cloud-healthcare-get-fhir-store, source: *source}
  get_fhir_store_metrics: {type: cloud-healthcare-get-fhir-store-metrics, source: *source}
  get_fhir_resource: {type: cloud-healthcare-get-fhir-resource, source: *source}
  fhir_patient_search: {type: cloud-healthcare-fhir-patient-search, source: *source}
  fhir_patient_everything: {type: cloud-healthcare-fhir-patient-everything, source: *source}
  fhir_fetch_page: {type: cloud-healthcare-fhir-fetch-page, source: *source}
  get_dicom_store: {type: cloud-healthcare-get-dicom-store, source: *source}
  get_dicom_store_metrics: {type: cloud-healthcare-get-dicom-store-metrics, source: *source}
  search_dicom_studies: {type: cloud-healthcare-search-dicom-studies, source: *source}
  search_dicom_series: {type: cloud-healthcare-search-dicom-series, source: *source}
  search_dicom_instances: {type: cloud-healthcare-search-dicom-instances, source: *source}
  retrieve_rendered_dicom_instance: {type: cloud-healthcare-retrieve-rendered-dicom-instance, source: *source}

toolsets:
  cloud_healthcare_dataset_tools: [get_dataset, list_dicom_stores, list_fhir_stores]
  cloud_healthcare_fhir_tools: [get_fhir_store, get_fhir_store_metrics, get_fhir_resource, fhir_patient_search,
    fhir_patient_everything, fhir_fetch_page]
  cloud_healthcare_dicom_tools: [get_dicom_store, get_dicom_store_metrics, search_dicom_studies, search_dicom_series,
    search_dicom_instances, retrieve_rendered_dicom_instance]
