"""fakesnow's server, with one more route, by which a test reads rows as JSON. Usage: fakesnow_http.py PORT."""

import sys
from typing import Any

import uvicorn  # type: ignore[import-not-found]
from fakesnow import server  # type: ignore[import-not-found]
from starlette.responses import JSONResponse  # type: ignore[import-not-found]


async def rows(request: Any) -> Any:
    cursor = server.to_conn(server.to_token(request)).cursor()
    cursor.execute((await request.body()).decode())
    return JSONResponse([[str(cell) for cell in row] for row in cursor.fetchall()])


server.app.add_route("/rows", rows, methods=["POST"])
uvicorn.run(server.app, host="127.0.0.1", port=int(sys.argv[1]))
