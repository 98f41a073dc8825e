"""A package, so that its Spark session ends before other tests need the same Java."""
