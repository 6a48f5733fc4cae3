# Cloud Healthcare: one dataset's FHIR and DICOM stores.

shared:
  - &optional {default: ""}
  - &dataset
    set:
      dataset: projects/{source.project}/locations/{source.region}/datasets/{source.dataset}

  # With a single allowed store, there is nothing to ask the model.
  - &fhir_store_argument
    storeID: {$if: size(source.allowedFhirStores) != 1, $give: The FHIR store's id.}
  - &dicom_store_argument
    storeID: {$if: size(source.allowedDicomStores) != 1, $give: The DICOM store's id.}

  # Needs `allowed`, and gives `store`.
  - &allowed_store
    steps:
      - *dataset
      - set:
          store: =allowed[0] if size(allowed) == 1 else args.storeID
      - &check_store
        if: allowed and store not in allowed
        refuse: "the store {quote(store)} is not allowed; the allowed ones are {join(allowed, ', ')}"
  - &fhir_store
    steps:
      - set: {allowed: =source.allowedFhirStores}
      - *allowed_store
  - &dicom_store
    steps:
      - set: {allowed: =source.allowedDicomStores}
      - *allowed_store

  # Needs `stores` and `allowed`.
  - &allowed_stores
    result: =[store for store in stores if not allowed or split(store.name, '/')[-1] in allowed] or null

  - &study_filters
    StudyInstanceUID: {<<: *optional, description: The study's UID.}
    PatientName: {<<: *optional, description: The patient's name.}
    PatientID: {<<: *optional, description: The patient's id.}
    AccessionNumber: {<<: *optional, description: The order's accession number.}
    ReferringPhysicianName: {<<: *optional, description: The referring physician's name.}
    StudyDate: {<<: *optional, description: "A day as YYYYMMDD, or a range as YYYYMMDD-YYYYMMDD."}
    fuzzymatching: {type: boolean, default: false, description: Match the starts of the words in people's names.}
    includefield: {type: array, default: [], description: More attributes to give., items: "A keyword, a tag or all."}
  - &series_filters
    SeriesInstanceUID: {<<: *optional, description: The series' UID.}
    Modality: {<<: *optional, description: "The kind of image, such as CT or MR."}
  - &dicom_query
    $merge: >-
      =compact(pick(args, 'PatientName', 'PatientID', 'AccessionNumber', 'ReferringPhysicianName', 'StudyDate',
      'Modality', 'SOPInstanceUID'))
    fuzzymatching: =args.fuzzymatching
    includefield: =join(args.includefield, ',') or null

  # A search stops at its default limit, 100 or for instances 1,000, and has no token for the rest.
  - &dicom_pages {items: reply, next: seen if size(reply) >= 100, parameter: offset, give: =item}
---
name: cloud-healthcare-get-dataset
sources: [cloud-healthcare]
description: Gives the dataset's name and time zone.
steps:
  - *dataset
  - get: /v1/{+dataset}
---
name: cloud-healthcare-list-fhir-stores
sources: [cloud-healthcare]
description: Lists the dataset's FHIR stores, which hold clinical records.
steps:
  - *dataset
  - set: {allowed: =source.allowedFhirStores}
  - get: /v1/{+dataset}/fhirStores
    pages: {items: reply.fhirStores}
    as: stores
  - *allowed_stores
---
name: cloud-healthcare-list-dicom-stores
sources: [cloud-healthcare]
description: Lists the dataset's DICOM stores, which hold medical images.
steps:
  - *dataset
  - set: {allowed: =source.allowedDicomStores}
  - get: /v1/{+dataset}/dicomStores
    pages: {items: reply.dicomStores}
    as: stores
  - *allowed_stores
---
name: cloud-healthcare-get-fhir-store
sources: [cloud-healthcare]
description: Gives a FHIR store's version and settings.
arguments: *fhir_store_argument
steps:
  - *fhir_store
  - get: /v1/{+dataset}/fhirStores/{store}
---
name: cloud-healthcare-get-fhir-store-metrics
sources: [cloud-healthcare]
description: Gives the number and the size of a FHIR store's resources, by type.
arguments: *fhir_store_argument
steps:
  - *fhir_store
  - get: /v1/{+dataset}/fhirStores/{store}:getFHIRStoreMetrics
---
name: cloud-healthcare-get-fhir-resource
sources: [cloud-healthcare]
description: Reads one FHIR resource by its type and id.
arguments:
  resourceType: The resource's type, such as Patient or Observation.
  resourceID: The resource's id.
  <<: *fhir_store_argument
steps:
  - *fhir_store
  - get: /v1/{+dataset}/fhirStores/{store}/fhir/{args.resourceType}/{args.resourceID}
---
name: cloud-healthcare-fhir-patient-everything
sources: [cloud-healthcare]
description: >-
  Reads a patient's whole record. It can be large, so filter by type or time. The result is one page, which links to
  the next.
arguments:
  patientID: The id of the Patient resource.
  resourceTypesFilter: {type: array, default: [], description: Only resources of these types., items: A type.}
  sinceFilter: {<<: *optional, description: "Only resources changed after a time such as 2025-01-07T10:00:00Z."}
  <<: *fhir_store_argument
steps:
  - *fhir_store
  - get: /v1/{+dataset}/fhirStores/{store}/fhir/Patient/{args.patientID}/$everything
    query:
      _type: =join(args.resourceTypesFilter, ',') or null
      _since: =args.sinceFilter or null
---
name: cloud-healthcare-fhir-patient-search
sources: [cloud-healthcare]
description: Finds the patients who meet all the conditions given. The result is one page, which links to the next.
arguments:
  name: {<<: *optional, description: "Words that are each in the patient's name, separated by spaces."}
  givenName: {<<: *optional, description: The start of the given name.}
  familyName: {<<: *optional, description: The start of the family name.}
  identifier: {<<: *optional, description: "An identifier, such as a record number."}
  gender: {<<: *optional, description: "male, female, other or unknown."}
  birthDateRange: {<<: *optional, description: "YYYY-MM-DD/YYYY-MM-DD, of which either date may be left out."}
  deathDateRange: {<<: *optional, description: The same for the day of death.}
  deceased: {<<: *optional, description: true or false.}
  active: {<<: *optional, description: "Whether the record is in use: true or false."}
  email: {<<: *optional, description: An email address.}
  phone: {<<: *optional, description: A phone number.}
  language: {<<: *optional, description: "A language that the patient speaks, such as en-US."}
  addressSubstring: {<<: *optional, description: Text in any part of an address.}
  addressUse: {<<: *optional, description: "home, work, temp, old or billing."}
  city: {<<: *optional, description: The address's city.}
  state: {<<: *optional, description: The address's state.}
  postalcode: {<<: *optional, description: The address's postal code.}
  country: {<<: *optional, description: The address's country.}
  summary: {type: boolean, default: true, description: "Give a short form of each patient, not the whole resource."}
  <<: *fhir_store_argument
steps:
  - *fhir_store
  - set:
      ranges:
        $for: range in compact(pick(args, 'birthDateRange', 'deathDateRange'))
        $key: =range.key
        $let:
          days: =split(range.value, '/')
        $if: size(days) == 2
        $give: ["='ge' + days[0] if days[0]", "='le' + days[1] if days[1]"]
        $else: =fail(range.key + ' must be YYYY-MM-DD/YYYY-MM-DD')
      query:
        $merge: =pick(args, 'identifier', 'gender', 'deceased', 'active', 'email', 'phone', 'language')
        name: =compact(split(args.name, ' '))
        given: =args.givenName
        family: =args.familyName
        birthdate: =ranges.birthDateRange
        death-date: =ranges.deathDateRange
        address: =args.addressSubstring
        address-use: =args.addressUse
        address-city: =args.city
        address-state: =args.state
        address-postalcode: =args.postalcode
        address-country: =args.country
        _summary: ='text' if args.summary
  - post: /v1/{+dataset}/fhirStores/{store}/fhir/Patient/_search
    writes: false
    query: =compact(query)
    headers: {Content-Type: application/fhir+json; charset=utf-8}
    body: {ResourceType: Patient}
---
# The URL is taken apart and put together again, so that it cannot lead to another host, dataset or operation.
name: cloud-healthcare-fhir-fetch-page
sources: [cloud-healthcare]
description: Follows a link in the result of a patient search or of a patient's record, to another page.
arguments:
  pageURL: The URL of a link in an earlier result, such as the one to its next page.
steps:
  - *dataset
  - set:
      halves: =split(args.pageURL, '?')
      segments: =[url_unescape(segment) or '' for segment in split(halves[0], '/') if segment]
      version: =segments[2]
      store: =segments[10]
      allowed: =source.allowedFhirStores
      is_everything: =segments[-1] == '$everything'
      resource: =slice(segments, 11, -1) if is_everything else slice(segments, 11)
      pairs:
        $for: pair in compact(split(join(slice(halves, 1), '?'), '&'))
        $let: {parts: "=split(pair, '=')"}
        name: =url_unescape(parts[0])
        value: =url_unescape(join(slice(parts, 1), '='))
  - if: >-
      not matches(lower(join(slice(segments, 0, 2), '//')), 'https://healthcare(\.mtls)?\.googleapis\.com(:443)?')
      or not matches(version, 'v[1-9][a-z0-9]*')
      or slice(segments, 3, 10) != split(dataset, '/') + ['fhirStores']
      or resource[0] != 'fhir'
      or [segment for segment in resource if not matches(segment, '[A-Za-z0-9._-]+')]
      or [pair for pair in pairs if not matches(pair.name, '[A-Za-z_].*') or pair.value == null]
    refuse: "'pageURL' must be a link to a page of a FHIR store in {dataset}"
  - *check_store
  - set:
      query:
        $for: name in unique([pair.name for pair in pairs])
        $key: =name
        $give: =[pair.value for pair in pairs if pair.name == name]
  - &page_request
    if: not is_everything
    get: /{version}/{+dataset}/fhirStores/{store}/{+join(resource, '/')}
    query: =query
    headers: {Accept: application/fhir+json; charset=utf-8}
  - <<: *page_request
    if: is_everything
    get: /{version}/{+dataset}/fhirStores/{store}/{+join(resource, '/')}/$everything
---
name: cloud-healthcare-get-dicom-store
sources: [cloud-healthcare]
description: Gives a DICOM store's settings.
arguments: *dicom_store_argument
steps:
  - *dicom_store
  - get: /v1/{+dataset}/dicomStores/{store}
---
name: cloud-healthcare-get-dicom-store-metrics
sources: [cloud-healthcare]
description: Counts a DICOM store's studies, series and instances, and gives its size.
arguments: *dicom_store_argument
steps:
  - *dicom_store
  - get: /v1/{+dataset}/dicomStores/{store}:getDICOMStoreMetrics
---
name: cloud-healthcare-search-dicom-studies
sources: [cloud-healthcare]
description: Finds imaging studies. It gives every match, so set a patient or a date.
arguments: {<<: [*study_filters, *dicom_store_argument]}
steps:
  - *dicom_store
  - get: /v1/{+dataset}/dicomStores/{store}/dicomWeb/studies
    query: {<<: *dicom_query, StudyInstanceUID: =args.StudyInstanceUID or null}
    pages: *dicom_pages
---
name: cloud-healthcare-search-dicom-series
sources: [cloud-healthcare]
description: Finds series of images. It gives every match, so set a study or a patient.
arguments: {<<: [*study_filters, *series_filters, *dicom_store_argument]}
steps:
  - *dicom_store
  - &series_search
    if: not args.StudyInstanceUID
    get: /v1/{+dataset}/dicomStores/{store}/dicomWeb/series
    query: {<<: *dicom_query, SeriesInstanceUID: =args.SeriesInstanceUID or null}
    pages: *dicom_pages
  - <<: *series_search
    if: args.StudyInstanceUID
    get: /v1/{+dataset}/dicomStores/{store}/dicomWeb/studies/{args.StudyInstanceUID}/series
---
name: cloud-healthcare-search-dicom-instances
sources: [cloud-healthcare]
description: Finds single images. It gives every match, so set a study and a series.
arguments:
  <<: [*study_filters, *series_filters, *dicom_store_argument]
  SOPInstanceUID: {<<: *optional, description: The instance's UID.}
steps:
  - *dicom_store
  - set:
      study: =args.StudyInstanceUID
      series: =args.SeriesInstanceUID
  - &instance_search
    if: not study
    get: /v1/{+dataset}/dicomStores/{store}/dicomWeb/instances
    query: {<<: *dicom_query, SeriesInstanceUID: =series if series and not study}
    pages: {<<: *dicom_pages, next: seen if size(reply) >= 1000}
  - <<: *instance_search
    if: study and not series
    get: /v1/{+dataset}/dicomStores/{store}/dicomWeb/studies/{study}/instances
  - <<: *instance_search
    if: study and series
    get: /v1/{+dataset}/dicomStores/{store}/dicomWeb/studies/{study}/series/{series}/instances
---
name: cloud-healthcare-retrieve-rendered-dicom-instance
sources: [cloud-healthcare]
description: Gives one frame of an image as a JPEG in base64.
arguments:
  StudyInstanceUID: The study's UID.
  SeriesInstanceUID: The series' UID.
  SOPInstanceUID: The instance's UID.
  FrameNumber: {type: integer, default: 1, description: "The frame, counted from 1."}
  <<: *dicom_store_argument
steps:
  - *dicom_store
  - get: "/v1/{+dataset}/dicomStores/{store}/dicomWeb/studies/{args.StudyInstanceUID}/series/{args.SeriesInstanceUID}\
      /instances/{args.SOPInstanceUID}/frames/{args.FrameNumber}/rendered"
    headers: {Accept: image/jpeg}
    read: text
  - result: =base64(reply)
