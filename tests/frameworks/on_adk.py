"""Google's Agent Development Kit, with its Toolbox toolset."""

from typing import Any

import scripted
from google.adk.agents import LlmAgent
from google.adk.models.base_llm import BaseLlm
from google.adk.models.llm_response import LlmResponse
from google.adk.runners import InMemoryRunner
from google.genai import types
from toolbox_adk import ToolboxToolset


class Model(BaseLlm):
    run: Any

    async def generate_content_async(self, llm_request, stream=False):
        for declared in llm_request.config.tools[0].function_declarations:
            schema = declared.parameters_json_schema or declared.parameters.model_dump(mode="json", exclude_none=True)
            self.run.schemas[declared.name] = schema
        if answer := llm_request.contents[-1].parts[0].function_response:
            self.run.results.append(str(answer.response))
        call = self.run.next_call()
        part = types.Part.from_function_call(name=call[0], args=call[1]) if call else types.Part(text="Done.")
        yield LlmResponse(content=types.Content(role="model", parts=[part]))


def tell_model(tool, args, tool_context, error):
    """Without this, a tool's error ends the run."""
    return {"error": str(error)}


async def run_agent(run):
    toolset = ToolboxToolset(
        run.url, additional_headers=run.headers, secure_params=run.secure, auth_token_getters=run.token_getters
    )
    model = Model(model="scripted", run=run)
    runner = InMemoryRunner(LlmAgent(name="support", model=model, tools=[toolset], on_tool_error_callback=tell_model))
    await runner.run_debug("Help me.", quiet=True)
    await runner.close()


scripted.main(run_agent)
