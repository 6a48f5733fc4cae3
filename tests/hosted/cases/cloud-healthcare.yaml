source: {type: cloud-healthcare, project: acme, region: eu, dataset: clinic}
discovery: {healthcare.googleapis.com: healthcare.v1}
shared:
  - &fhir {name: projects/acme/locations/eu/datasets/clinic/fhirStores/records, version: R4, enableUpdateCreate: true}
  - &dicom {name: projects/acme/locations/eu/datasets/clinic/dicomStores/scans, labels: {site: a}}
  - &patient {resourceType: Patient, id: p1, active: false, name: [{family: Núñez, given: [Ana]}]}
  - &bundle {resourceType: Bundle, type: searchset, total: 1, entry: [{resource: *patient}]}
  - &found [{0020000D: {vr: UI, Value: [1.2.3]}}, {00100010: {vr: PN, Value: [{Alphabetic: Núñez^Ana}]}}]
  - &study_filters
    StudyInstanceUID: 1.2.3
    PatientName: Núñez^A*
    PatientID: p1
    AccessionNumber: A&1
    ReferringPhysicianName: Bo
    StudyDate: 20250101-20250131
    fuzzymatching: true
    includefield: ["00081030", Modality]
  - &series_filters {SeriesInstanceUID: 1.2.4, Modality: CT}
  - &one {allowedFhirStores: [records], allowedDicomStores: [scans]}
  - &two {allowedFhirStores: [records, spare], allowedDicomStores: [scans, spare]}
replies: # Upstream looks for the dataset and the allowed stores when it starts.
  GET /v1/projects/acme/locations/eu/datasets/clinic: {name: projects/acme/locations/eu/datasets/clinic, timeZone: UTC}
  GET /v1/projects/acme/locations/eu/datasets/clinic/fhirStores/records: *fhir
  GET /v1/projects/acme/locations/eu/datasets/clinic/fhirStores/spare: {}
  GET /v1/projects/acme/locations/eu/datasets/clinic/dicomStores/scans: *dicom
  GET /v1/projects/acme/locations/eu/datasets/clinic/dicomStores/spare: {}
cases:
  - type: cloud-healthcare-get-dataset
  - type: cloud-healthcare-list-fhir-stores
    replies: {GET *: &fhir_stores {fhirStores: [*fhir, {name: projects/acme/locations/eu/datasets/clinic/fhirStores/x}]}}
  - type: cloud-healthcare-list-fhir-stores
    source: *two
    replies: {GET *: *fhir_stores}
  - type: cloud-healthcare-list-fhir-stores
    replies: {GET *: {$sequence: [{nextPageToken: n}, {fhirStores: [*fhir]}]}}
    ours:
      why: Upstream stops at the first page.
      requests: [&list GET /v1/projects/acme/locations/eu/datasets/clinic/fhirStores, *list]
      result: [[*fhir]]
  - type: cloud-healthcare-list-dicom-stores
    source: *one
    replies: {GET *: {dicomStores: [{name: projects/acme/locations/eu/datasets/clinic/dicomStores/x}, *dicom]}}
  - type: cloud-healthcare-list-dicom-stores
    replies: {GET *: {}}
  - type: cloud-healthcare-get-fhir-store
    source: *two
    required: {storeID: records}
  - type: cloud-healthcare-get-fhir-store
    source: *one
  - type: cloud-healthcare-get-fhir-store
    source: *two
    required: {storeID: scans}
    fails: the allowed ones are records, spare
  - type: cloud-healthcare-get-fhir-store-metrics
    required: {storeID: records}
    replies: {GET *: {name: n, metrics: [{resourceType: Patient, count: "3", structuredStorageSizeBytes: "900"}]}}
  - type: cloud-healthcare-get-fhir-resource
    required: {storeID: records, resourceType: Patient, resourceID: p1}
    replies: {GET *: *patient}
  - type: cloud-healthcare-get-fhir-resource
    required: {storeID: records, resourceType: Patient, resourceID: gone}
    replies:
      GET *: {$status: 404, $body: {resourceType: OperationOutcome, issue: [{diagnostics: resource not found}]}}
    fails: resource not found
  - type: cloud-healthcare-fhir-patient-everything
    required: {storeID: records, patientID: p1}
    optional: {resourceTypesFilter: [Observation, Encounter], sinceFilter: 2025-01-07T10:00:00+01:00}
    replies: {GET *: *bundle}
  - type: cloud-healthcare-fhir-patient-search
    required: {storeID: records}
    optional:
      name: Ana
      givenName: A
      familyName: Núñez
      identifier: urn:mrn|7
      gender: female
      birthDateRange: 1980-01-01/1990-01-01
      deathDateRange: /2025-01-01
      deceased: "false"
      active: "true"
      email: ana@example.com
      phone: "+1 555 0100"
      language: es
      addressSubstring: Main & 1st
      addressUse: home
      city: Ghent
      state: VOV
      postalcode: "9000"
      country: BE
      summary: false
    replies: {POST *: *bundle}
  - type: cloud-healthcare-fhir-patient-search
    source: *one
    required: {birthDateRange: 1980-01-01}
    fails: must be YYYY-MM-DD/YYYY-MM-DD
  - type: cloud-healthcare-fhir-fetch-page
    required:
      pageURL: https://healthcare.googleapis.com/v1/projects/acme/locations/eu/datasets/clinic/fhirStores/records/fhir/Patient/p1/$everything?_count=2&_page_token=a%2Bb%3D=&_type=A&_type=B
    replies: {GET *: *bundle}
  - type: cloud-healthcare-fhir-fetch-page
    source: *one
    required:
      pageURL: https://healthcare.googleapis.com/v1/projects/acme/locations/eu/datasets/clinic/fhirStores/x/fhir/Patient
    fails: is not allowed
  - type: cloud-healthcare-get-dicom-store
    required: {storeID: scans}
  - type: cloud-healthcare-get-dicom-store
    source: *two
    required: {storeID: records}
    fails: the allowed ones are scans, spare
  - type: cloud-healthcare-get-dicom-store-metrics
    required: {storeID: scans}
    replies: {GET *: {name: n, studyCount: "1", seriesCount: "2", instanceCount: "30"}}
  - type: cloud-healthcare-search-dicom-studies
    required: {storeID: scans}
    optional: *study_filters
    replies: {GET *: *found}
  - type: cloud-healthcare-search-dicom-studies
    source: *one
    replies: {GET *: {$status: 204}}
  - type: cloud-healthcare-search-dicom-series
    required: {storeID: scans}
    optional: {<<: [*study_filters, *series_filters]}
    replies: {GET *: *found}
  - type: cloud-healthcare-search-dicom-instances
    required: {storeID: scans}
    optional: {<<: [*study_filters, *series_filters], SOPInstanceUID: 1.2.5}
    replies: {GET *: *found}
  - type: cloud-healthcare-search-dicom-instances
    required: {storeID: scans, SeriesInstanceUID: 1.2.4}
    optional: {SeriesInstanceUID: "", StudyInstanceUID: 1.2.3}
    replies: {GET *: []}
  - type: cloud-healthcare-retrieve-rendered-dicom-instance
    required: {storeID: scans, StudyInstanceUID: 1.2.3, SeriesInstanceUID: 1.2.4, SOPInstanceUID: 1.2.5}
    optional: {FrameNumber: 2}
    replies: {GET *: {$body: !!binary /9j/4AAQSkZJRgAB, $headers: {Content-Type: image/jpeg}}}
