sources:
  &source looker-source:
    type: looker
    base_url: ${LOOKER_BASE_URL}
    client_id: ${LOOKER_CLIENT_ID:}
    client_secret: ${LOOKER_CLIENT_SECRET:}
    verify_ssl: ${LOOKER_VERIFY_SSL:true}
    use_client_oauth: ${LOOKER_USE_CLIENT_OAUTH:false}
    project: ${LOOKER_PROJECT:}
    location: ${LOOKER_LOCATION:}

tools:
  ask_data_insights:
    type: looker-conversational-analytics
    source: *source
    description: Answers a question in plain words from up to five explores. Find them with get_models and get_explores.
  get_models:
    type: looker-get-models
    source: *source
    description: Lists the LookML models, each with its project and connections. Start here to find what can be queried.
  get_explores:
    type: looker-get-explores
    source: *source
    description: Lists a model's explores. An explore is a set of joined views, and each query runs on one.

toolsets:
  looker_conversational_analytics_tools:
    [ask_data_insights, get_models, get_explores]
