"""LlamaIndex, with Google's Toolbox client for it."""

import uuid

import scripted
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.base.llms.types import ChatMessage, ToolCallBlock
from llama_index.core.llms.mock import MockFunctionCallingLLM
from toolbox_llamaindex import ToolboxClient


async def run_agent(run):
    def answer(messages, tools, **_):
        run.schemas = {tool.metadata.name: tool.metadata.get_parameters_dict() for tool in tools}
        if messages[-1].role == "tool":
            run.results.append(messages[-1].content)
        if not (call := run.next_call()):
            return ChatMessage(role="assistant", content="Done.")
        block = ToolCallBlock(tool_call_id=uuid.uuid4().hex, tool_name=call[0], tool_kwargs=call[1])
        return ChatMessage(role="assistant", blocks=[block])

    async with ToolboxClient(run.url, client_headers=run.headers) as client:
        tools = await client.aload_toolset(secure_params=run.secure, auth_token_getters=run.token_getters)
        model = MockFunctionCallingLLM(response_generator=answer, is_chat_model=True)
        await FunctionAgent(tools=tools, llm=model, streaming=False).run(user_msg="Help me.")


scripted.main(run_agent)
