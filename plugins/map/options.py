"""What a user can change about how a map's files are read. Each is a flag and a dialog field."""

from live_objects import SEPARATORS, Option

CRS = Option(
    "crs", "Coordinate system", help="For a file that names none, or a wrong one: EPSG:26911"
)
LAYERS = Option("layers", "Layers", help="Which layers to read: roads,water*", from_file="many")
DELIMITER = Option("delimiter", "Separator", "What lies between cells", tuple(SEPARATORS))
