"""What a user can change about how a map's files are read, and how it is printed."""

from live_objects import SEPARATORS, Option

CRS = Option(
    "crs", "Coordinate system", help="For a file that names none, or a wrong one: EPSG:26911"
)
LAYERS = Option("layers", "Layers", help="Which layers to read: roads,water*", from_file="many")
DELIMITER = Option("delimiter", "Separator", "What lies between cells", tuple(SEPARATORS))

PAPER = Option("paper", "Paper", choices=("a4", "letter"))
ORIENTATION = Option("orientation", "Orientation", choices=("portrait", "landscape"))
PRINTING = (
    Option("scale", "Scale", help="25000, for 1:25,000"),
    PAPER,
    ORIENTATION,
    Option("around", "Around", help="Only the ground around these features: A,B"),
    Option(
        "assignments", "Assignments", help="A sheet for each of these units or segments, or all"
    ),
)
