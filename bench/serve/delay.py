"""usage: delay.py PORT TARGET_PORT MILLISECONDS

Passes connections on loopback on to another port, and holds back what they send for that long.
"""

import asyncio
import sys


async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, delay_s: float) -> None:
    loop = asyncio.get_running_loop()
    while data := await reader.read(1 << 20):
        loop.call_later(delay_s, writer.write, data)
    loop.call_later(delay_s, writer.close)


async def main(port: int, target_port: int, delay_ms: int) -> None:
    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        answers, target = await asyncio.open_connection("127.0.0.1", target_port)
        await asyncio.gather(relay(reader, target, delay_ms / 1000), relay(answers, writer, 0))
    await (await asyncio.start_server(serve, "127.0.0.1", port)).serve_forever()


if __name__ == "__main__":
    asyncio.run(main(*map(int, sys.argv[1:])))
