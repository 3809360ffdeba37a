"""`serve`: a local web page, in `page`, over a small JSON API."""
