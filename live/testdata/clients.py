"""Loads servers with the client of the Python SDK, for the reach test.

Each line of stdin is a job, and gets a line on stdout; reach_interop_test.go gives the fields.
"""

import asyncio
import contextlib
import json
import logging
import ssl
import sys

import httpx
from mcp import ClientSession, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

TLS = ssl.create_default_context()  # unused, but slow to make for each client


async def list_all(job):
    async with contextlib.AsyncExitStack() as stack:
        if job.get("url"):
            http = await stack.enter_async_context(httpx.AsyncClient(verify=TLS, timeout=None, trust_env=False))
            transport = streamable_http_client(job["url"], http_client=http)
        else:
            transport = stdio_client(StdioServerParameters(command=job["command"][0], args=job["command"][1:]))
        read, write, *_ = await stack.enter_async_context(transport)
        session = await stack.enter_async_context(ClientSession(read, write))
        opening = await session.initialize()
        page = await session.list_tools()
        tools = len(page.tools)
        while page.nextCursor:
            page = await session.list_tools(params=types.PaginatedRequestParams(cursor=page.nextCursor))
            tools += len(page.tools)
        if opening.capabilities.prompts is not None:
            await session.list_prompts()
        job["outcome"].set_result({"tools": tools})


async def load(job):
    outcome = job["outcome"] = asyncio.get_running_loop().create_future()
    listing = asyncio.create_task(list_all(job))
    for _ in range(job["ticks"]):
        done, _ = await asyncio.wait([outcome, listing], timeout=job["tickMs"] / 1000, return_when="FIRST_COMPLETED")
        if done:
            break
    if outcome.done():
        answer = outcome.result()
    elif listing.done() and not listing.cancelled():
        answer = {"error": repr(listing.exception())}
    else:
        answer = {"error": "timed out"}
        listing.cancel()
    print(json.dumps({"id": job["id"], **answer}), flush=True)
    await asyncio.gather(listing, return_exceptions=True)


async def main():
    logging.disable()
    running = set()
    while line := await asyncio.to_thread(sys.stdin.readline):
        task = asyncio.create_task(load(json.loads(line)))
        running.add(task)
        task.add_done_callback(running.discard)


asyncio.run(main())
