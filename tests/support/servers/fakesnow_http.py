"""fakesnow's server, with one more route, by which a test reads rows as JSON. Usage: fakesnow_http.py PORT."""

import sys
from typing import Any

import uvicorn  # type: ignore[import-not-found]
from fakesnow.server import app, to_conn, to_token  # type: ignore[import-not-found]
from starlette.responses import JSONResponse  # type: ignore[import-not-found]


async def rows(request: Any) -> Any:
    cursor = to_conn(to_token(request)).cursor()
    cursor.execute((await request.body()).decode())
    return JSONResponse([[str(cell).removesuffix(".0") for cell in row] for row in cursor.fetchall()])


app.add_route("/rows", rows, methods=["POST"])
uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]))
