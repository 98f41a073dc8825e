"""A map on paper, to scale: with a UTM grid, a legend and a georeference."""
