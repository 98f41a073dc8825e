"""The simulated team and the fixtures behind `live_objects.testing`."""
