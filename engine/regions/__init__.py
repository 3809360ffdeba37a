"""From a sheet's ink to the regions that are indexed."""
