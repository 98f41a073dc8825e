"""One watcher for each kind of condition. Each runs until it is cancelled."""

from plugins.rule.conditions import Crossing, Happening, Limit, Sequel, Silence
from plugins.rule.watchers.events import watch_happening, watch_sequel
from plugins.rule.watchers.fence import watch_fence
from plugins.rule.watchers.limit import LimitWatcher
from plugins.rule.watchers.silence import SilenceWatcher
from plugins.rule.watching import Watch


async def evaluate(watch: Watch) -> None:
    match condition := watch.condition:
        case Limit():
            await LimitWatcher(watch, condition).run()
        case Silence():
            await SilenceWatcher(watch, condition).run()
        case Happening():
            await watch_happening(watch, condition)
        case Sequel():
            await watch_sequel(watch, condition)
        case Crossing():
            await watch_fence(watch, condition)
