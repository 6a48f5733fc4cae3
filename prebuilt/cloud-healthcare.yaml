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
  get_dataset:
    type: cloud-healthcare-get-dataset
    source: *source
    description: Gives the dataset's name and time zone.
  list_dicom_stores:
    type: cloud-healthcare-list-dicom-stores
    source: *source
    description: Lists the dataset's DICOM stores, which hold medical images.
  list_fhir_stores:
    type: cloud-healthcare-list-fhir-stores
    source: *source
    description: Lists the dataset's FHIR stores, which hold clinical records.
  get_fhir_store:
    type: cloud-healthcare-get-fhir-store
    source: *source
    description: Gives a FHIR store's version and settings.
  get_fhir_store_metrics:
    type: cloud-healthcare-get-fhir-store-metrics
    source: *source
    description: Gives the number and the size of a FHIR store's resources, by type.
  get_fhir_resource:
    type: cloud-healthcare-get-fhir-resource
    source: *source
    description: Reads one FHIR resource by its type and id.
  fhir_patient_search:
    type: cloud-healthcare-fhir-patient-search
    source: *source
    description: Finds the patients who meet all the conditions given. The result is one page, which links to the next.
  fhir_patient_everything:
    type: cloud-healthcare-fhir-patient-everything
    source: *source
    description: >-
      Reads a patient's whole record. It can be large, so filter by type or time. The result is one page, which links to
      the next.
  fhir_fetch_page:
    type: cloud-healthcare-fhir-fetch-page
    source: *source
    description: Follows a link in the result of a patient search or of a patient's record, to another page.
  get_dicom_store:
    type: cloud-healthcare-get-dicom-store
    source: *source
    description: Gives a DICOM store's settings.
  get_dicom_store_metrics:
    type: cloud-healthcare-get-dicom-store-metrics
    source: *source
    description: Counts a DICOM store's studies, series and instances, and gives its size.
  search_dicom_studies:
    type: cloud-healthcare-search-dicom-studies
    source: *source
    description: Finds imaging studies. It gives every match, so set a patient or a date.
  search_dicom_series:
    type: cloud-healthcare-search-dicom-series
    source: *source
    description: Finds series of images. It gives every match, so set a study or a patient.
  search_dicom_instances:
    type: cloud-healthcare-search-dicom-instances
    source: *source
    description: Finds single images. It gives every match, so set a study and a series.
  retrieve_rendered_dicom_instance:
    type: cloud-healthcare-retrieve-rendered-dicom-instance
    source: *source
    description: Gives one frame of an image as a JPEG in base64.

toolsets:
  cloud_healthcare_dataset_tools: [get_dataset, list_dicom_stores, list_fhir_stores]
  cloud_healthcare_fhir_tools: [get_fhir_store, get_fhir_store_metrics, get_fhir_resource, fhir_patient_search,
    fhir_patient_everything, fhir_fetch_page]
  cloud_healthcare_dicom_tools: [get_dicom_store, get_dicom_store_metrics, search_dicom_studies, search_dicom_series,
    search_dicom_instances, retrieve_rendered_dicom_instance]
