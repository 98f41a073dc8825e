from live_objects import Plugin, View, Writer

from .model import Sketch

plugin = Plugin(
    types=[Sketch],
    views=[View("sketch", "Sketch", "muster_sketch.view:SketchView")],
    writers=[Writer.whole("sketch", "svg", ".svg", Sketch.as_svg)],
)
