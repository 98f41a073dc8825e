"""Every size, nesting and time that a map accepts."""

FILE_BYTES = 64 * 2**20  # of any format but GeoPackage, after unzipping
XML_DEPTH = 64
XML_ELEMENTS = 3_000_000
JSON_VALUES = 4_000_000  # room for FILE_POINTS, each with a height and two times
GEOMETRY_DEPTH = 8  # collections within collections
LAYERS = 1_000  # in one file
GEOMETRY_BYTES = 16 * 2**20  # of one feature in a GeoPackage
LAYER_QUERY_S = 30.0  # of processor time
RING_PAIRS = 1_000_000  # tried to find which of a shape's rings each hole is in
SYSTEMS = 32  # of coordinates, in one file
CRS_CHARACTERS = 20_000

FEATURES = 20_000  # on one map
FILE_POINTS = 500_000
FEATURE_POINTS = 200_000
NAME_CHARACTERS = 500
NOTES_CHARACTERS = 20_000
TEXTS = dict.fromkeys(("name", "notes", "colour", "symbol", "folder"), NAME_CHARACTERS)
TEXTS["notes"] = NOTES_CHARACTERS
PROPERTIES_BYTES = 16 * 2**10
PHOTO_BYTES = 32 * 2**20
FEATURE_PHOTOS = 24
RIVALS = 8  # shown for one field; the rest appear as these are settled
RING_RADIUS_M = 1_000_000  # also of a sector, and a bearing line's length
BUFFER_M = 100_000
WORKED_POINTS = 20_000  # of a shape that is split or given a buffer
SPLIT_PIECES = 50
LETTERED_AT_ONCE = 300
SWEEP_WIDTH_M = 10_000
SWEPT_POINTS = 2_000_000
SWEEP_GAP_S = (60, 300)  # five usual intervals of silence are a gap, but held between these
SWEEP_SPEED_M_S = (10, 100)  # five times the pace around it is a jump, but held between these
SPLIT_NAMES = 16  # of the areas that a piece came from
COORDINATE_CHARACTERS = 120
LINK_CHARACTERS = 2_000

BASE_MAPS = 16
TILE_BYTES = 4 * 2**20
DIRECTORY_ENTRIES = 100_000  # of a PMTiles file, which may have many directories
TILE_SIDE_PIXELS = 1024
TILE_ZOOM = 24
TILE_QUERY_S = 1.0  # of processor time
SURVEY_QUERY_S = 15.0  # counting all the tiles of a file

TRAIL_POINTS = 20_000  # drawn; the feed keeps them all
FEED_TRACKERS = 200  # drawn; beyond that, the longest silent make way
