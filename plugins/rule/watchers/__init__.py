"""One watcher for each kind of condition. Each runs until it is cancelled."""

from plugins.rule.conditions import Cell, Crossing, EventFilter, EventSequence, Limit, Silence
from plugins.rule.watchers.cells import CellWatcher
from plugins.rule.watchers.events import watch_events, watch_sequence
from plugins.rule.watchers.fence import watch_fence
from plugins.rule.watchers.limit import LimitWatcher
from plugins.rule.watchers.silence import SilenceWatcher
from plugins.rule.watching import RuleWatch


async def evaluate(watch: RuleWatch) -> None:
    match condition := watch.condition:
        case Limit():
            await LimitWatcher(watch, condition).run()
        case Silence():
            await SilenceWatcher(watch, condition).run()
        case EventFilter():
            await watch_events(watch, condition)
        case EventSequence():
            await watch_sequence(watch, condition)
        case Cell():
            await CellWatcher(watch, condition).run()
        case Crossing():
            await watch_fence(watch, condition)
