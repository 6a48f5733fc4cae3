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
    description: Lists the data agents that the user may ask.
  get_data_agent_info:
    type: conversational-analytics-get-data-agent-info
    source: *source
    location: ${CLOUD_GDA_LOCATION:global}
    description: >-
      Describes a data agent: its instructions and the data that it answers from.
  ask_data_agent:
    type: conversational-analytics-ask-data-agent
    source: *source
    location: ${CLOUD_GDA_LOCATION:global}
    maxResults: ${CLOUD_GDA_MAX_RESULTS:50}
    description: >-
      Puts a question to a data agent, and gives its reasoning, its table and its answer. It remembers nothing between
      calls.
  create_data_agent:
    type: conversational-analytics-create-data-agent
    source: *source
    location: ${CLOUD_GDA_LOCATION:global}
    description: Creates a data agent, and waits until it is ready.
  update_data_agent:
    type: conversational-analytics-update-data-agent
    source: *source
    location: ${CLOUD_GDA_LOCATION:global}
    description: Changes some fields of a data agent. Read it with get_data_agent_info first.
  delete_data_agent:
    type: conversational-analytics-delete-data-agent
    source: *source
    location: ${CLOUD_GDA_LOCATION:global}
    description: Deletes a data agent.

toolsets:
  conversational_analytics_tools:
    [list_accessible_data_agents, get_data_agent_info, ask_data_agent, create_data_agent, update_data_agent,
     delete_data_agent]
