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
  get_models:
    type: looker-get-models
    source: *source
  get_explores:
    type: looker-get-explores
    source: *source

toolsets:
  looker_conversational_analytics_tools:
    [ask_data_insights, get_models, get_explores]
