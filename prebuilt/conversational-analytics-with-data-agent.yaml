sources:
  &source conversational-analytics-source:
    type: cloud-gemini-data-analytics
    projectId: ${CLOUD_GDA_PROJECT}
    useClientOAuth: ${CLOUD_GDA_USE_CLIENT_OAUTH:false}
    readOnly: ${CLOUD_GDA_READONLY:true}
    writeMode: ${CLOUD_GDA_WRITE_MODE:}

tools:
  list_accessible_data_agents:
    type: conversational-analytics-list-accessible-data-agents
    source: *source
    location: ${CLOUD_GDA_LOCATION:global}
  get_data_agent_info:
    type: conversational-analytics-get-data-agent-info
    source: *source
    location: ${CLOUD_GDA_LOCATION:global}
  ask_data_agent:
    type: conversational-analytics-ask-data-agent
    source: *source
    location: ${CLOUD_GDA_LOCATION:global}
    maxResults: ${CLOUD_GDA_MAX_RESULTS:50}
  create_data_agent:
    type: conversational-analytics-create-data-agent
    source: *source
    location: ${CLOUD_GDA_LOCATION:global}
  update_data_agent:
    type: conversational-analytics-update-data-agent
    source: *source
    location: ${CLOUD_GDA_LOCATION:global}
  delete_data_agent:
    type: conversational-analytics-delete-data-agent
    source: *source
    location: ${CLOUD_GDA_LOCATION:global}

toolsets:
  conversational_analytics_tools:
    [list_accessible_data_agents, get_data_agent_info, ask_data_agent, create_data_agent, update_data_agent,
     delete_data_agent]
