"""What the agents in this folder share. Each runs in its framework's own environment.

Standard input has a list of runs. In each, the framework connects to `url` with `headers`, and in Google's SDKs with
`secure` values and `tokens` too. Its model makes `calls` one after another. The answer, on the last line of standard
output, is what the model was shown.
"""

import asyncio
import json
import sys


def constant(value):
    return lambda: value


class Run:
    def __init__(self, url, headers, secure, tokens, calls):
        self.url, self.headers, self.secure = url, headers, secure
        self.token_getters = {service: constant(token) for service, token in tokens.items()}
        self._calls = iter(calls)
        self.schemas = {}
        self.results = []

    def next_call(self):
        """A tool's name and its arguments, or None once the model has no more to ask."""
        return next(self._calls, None)


def main(run_agent):
    runs = [Run(**run) for run in json.load(sys.stdin)]
    for run in runs:
        asyncio.run(run_agent(run))
    print(json.dumps([{"schemas": run.schemas, "results": run.results} for run in runs]))
