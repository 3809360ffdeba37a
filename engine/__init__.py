"""Reading, describing, storing and matching drawings. Nothing here prints."""
