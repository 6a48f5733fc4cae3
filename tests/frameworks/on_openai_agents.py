"""The OpenAI Agents SDK, with its own MCP client."""

import uuid

import scripted
from agents import Agent, Model, ModelResponse, RunConfig, Runner, Usage
from agents.mcp import MCPServerStreamableHttp
from agents.testing import assistant_message, function_call


class ScriptedModel(Model):
    def __init__(self, run):
        self.run = run

    async def get_response(self, system_instructions, input, model_settings, tools, *_, **__):
        self.run.schemas = {tool.name: tool.params_json_schema for tool in tools}
        if "output" in input[-1]:
            self.run.results.append(str(input[-1]["output"]))
        call = self.run.next_call()
        item = function_call(*call, call_id=uuid.uuid4().hex) if call else assistant_message("Done.")
        return ModelResponse(output=[item], usage=Usage(), response_id=None)

    def stream_response(self, *_, **__):
        raise NotImplementedError


async def run_agent(run):
    address = {"url": f"{run.url}/mcp", "headers": run.headers}
    # By default it waits 5 s for a call, which is less than a person takes to approve one.
    async with MCPServerStreamableHttp(address, client_session_timeout_seconds=70) as server:
        agent = Agent(name="support", model=ScriptedModel(run), mcp_servers=[server])
        await Runner.run(agent, "Help me.", run_config=RunConfig(tracing_disabled=True))


scripted.main(run_agent)
