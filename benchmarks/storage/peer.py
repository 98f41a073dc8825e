"""The processes that `run.py` measures: peer.py HOME JOB ARGUMENTS... Each prints JSON lines."""

import asyncio
import gzip
import json
import resource
import sys
import time

STARTED = time.perf_counter()

from live_objects import Profile, open_team  # noqa: E402


def say(**fields):
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps({**fields, "peak_mb": peak_mb}), flush=True)


async def hear():
    return await asyncio.to_thread(sys.stdin.readline)


def read_trace(path):
    with gzip.open(path) as file:
        trace = json.load(file)
    return [each["patches"] for each in trace["txns"]], trace["endContent"]


async def bare_loro(_home, path):
    from loro import LoroDoc

    transactions, end = read_trace(path)
    document = LoroDoc()
    text, start = document.get_text("text"), time.perf_counter()
    for patches in transactions:
        for position, deleted, inserted in patches:
            if deleted:
                text.delete(position, deleted)
            if inserted:
                text.insert(position, inserted)
        document.commit()
    say(seconds=time.perf_counter() - start)
    assert text.to_string() == end


async def replay(home, path, per_turn, sign_each):
    """`per_turn` transactions share a turn of the event loop."""
    (transactions, end), per_turn, sign_each = read_trace(path), int(per_turn), sign_each == "True"
    async with open_team(home) as team:
        document, start = team.create("document", "Blog"), time.perf_counter()
        for number, patches in enumerate(transactions, 1):
            for position, deleted, inserted in patches:
                if deleted:
                    document.delete(position, deleted)
                if inserted:
                    document.insert(position, inserted)
            if sign_each:
                team._peer.replica.flush()
            if number % per_turn == 0:
                await asyncio.sleep(0)
        await team.saved()
        say(seconds=time.perf_counter() - start)
        assert document.text == end


async def join_and_read(home, invite, path):
    _, end = read_trace(path)
    await Profile(home).join_team(invite)
    admitted = time.perf_counter()
    async with open_team(home) as team:
        assert (await team.get("Blog", timeout=600)).text == end
        say(seconds=time.perf_counter() - admitted)


async def fill(home, objects, entries):
    async with open_team(home) as team:
        documents = [team.create("document", f"Document {n}") for n in range(int(objects))]
        for number in range(int(entries)):
            document = documents[number % len(documents)]
            # It types and rubs out, so that the object ages without growing.
            if number // len(documents) % 2:
                document.delete(0, 1)
            else:
                document.insert(0, "x")
            team._peer.replica.flush()  # or edits this quick would share entries
            await asyncio.sleep(0)
        await team.saved()
    say()


async def catch_up(home, invite):
    await Profile(home).join_team(invite)
    admitted = time.perf_counter()
    async with open_team(home) as team:
        await team.synced()
        say(seconds=time.perf_counter() - admitted)


async def open_one(home):
    imported = time.perf_counter()
    async with open_team(home) as team:
        assert (await team.get("Document 0")).text in ("", "x")
        now = time.perf_counter()
        say(seconds=now - STARTED, after_imports=now - imported)


async def send_file(home, path):
    async with open_team(home) as team:
        chat = team.create("chat", "Chat")
        await team.synced()
        say(ready=True)
        await hear()

        async def talk():
            while True:
                chat.say(repr(time.monotonic()))
                await asyncio.sleep(0.1)

        talking = asyncio.create_task(talk())
        await team.add(path, name="Large", type="file")
        await hear()
        talking.cancel()
        say()


async def receive_file(home):
    async with open_team(home) as team:
        chat, delays = await team.get("Chat", timeout=60), []

        async def listen():
            async for messages in chat.batches(follow=True):
                delays.extend(time.monotonic() - float(message.text) for message in messages)

        listening = asyncio.create_task(listen())
        say(ready=True)
        large = await team.get("Large", timeout=None)
        while not large.content.size:
            await asyncio.sleep(0.05)
        await large.content.path()
        listening.cancel()
        say(done=time.monotonic(), delays=delays)
        await hear()


if __name__ == "__main__":
    asyncio.run(globals()[sys.argv[2]](sys.argv[1], *sys.argv[3:]))
