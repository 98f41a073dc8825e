"""Every size and time that making or drawing a base map accepts."""

PROCESS_BYTES = 4 * 2**30  # of memory, for a process that reads a stranger's file
STEP_S = 90.0  # for it to open a picture, or to make the next tile of one
VECTOR_TILE_S = 10.0

PICTURE_PIXELS = 200_000_000  # decoded whole
PDF_PIXELS = 100_000_000
PDF_DPI = 300
PDF_SEARCH_BYTES = 32 * 2**20  # unpacked while looking for a sign that it is geospatial
WINDOW_PIXELS = 40_000_000  # of a picture, under one tile
MADE_TILES = 100_000  # from one picture, at its finest zoom

AREA_TILES = 250_000
AREA_BYTES = 4 * 2**30
AREA_DIRECTORIES = 500
REQUEST_S = 30.0  # of silence
UNFINISHED_DAYS = 30
