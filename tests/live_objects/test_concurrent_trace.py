"""Three members replay a real session, each seeing just what its typist had seen."""

import gzip
import json

from live_objects.testing import SimulatedTeam
from tests.support.virtual import on_virtual_time


@on_virtual_time
async def test_the_concurrent_trace_ends_in_its_text(corpus):
    trace = json.loads(
        gzip.decompress((corpus / "traces/concurrent/clownschool.json.gz").read_bytes())
    )
    async with SimulatedTeam(3) as crew:
        crew[0].create("document", "Essay")
        await crew.settle()
        documents = [await team.get("Essay") for team in crew]
        replicas = [team._peer.replica for team in crew]
        crew.partition([0], [1])
        written, seen = [], [set(), set(), set()]
        for replica in replicas:
            replica.added.add(
                lambda batch, route: written[-1].append(batch[0].data) if route == "local" else None
            )

        for number, transaction in enumerate(trace["txns"]):
            agent, unseen, waiting = transaction["agent"], [], list(transaction["parents"])
            while waiting:
                if (earlier := waiting.pop()) not in seen[agent]:
                    seen[agent].add(earlier)
                    unseen.append(earlier)
                    waiting += trace["txns"][earlier]["parents"]
            replica = replicas[agent]
            datas = [data for earlier in sorted(unseen) for data in written[earlier]]
            replica.accept(replica.verify(datas), replica.membership.me.id, "direct")
            written.append([])
            seen[agent].add(number)
            for position, deleted, inserted, *_ in transaction["patches"]:
                documents[agent].delete(position, deleted)
                documents[agent].insert(position, inserted)
            replica.flush()

        assert len({document.text for document in documents}) > 1
        crew.heal()
        await crew.settle()
        assert [document.text for document in documents] == [trace["endContent"]] * 3
