"""Pydantic AI, with its own MCP client."""

import scripted
from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel


async def run_agent(run):
    def answer(messages, info):
        run.schemas = {tool.name: tool.parameters_json_schema for tool in info.function_tools}
        if len(messages) > 1:
            run.results.append(str(messages[-1].parts[-1].content))
        call = run.next_call()
        return ModelResponse(parts=[ToolCallPart(*call) if call else TextPart("Done.")])

    toolset = MCPToolset(f"{run.url}/mcp", headers=run.headers, max_retries=5)
    await Agent(FunctionModel(answer), toolsets=[toolset]).run("Help me.")


scripted.main(run_agent)
