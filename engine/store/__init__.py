"""The index on disk: immutable FAISS segments, published by a manifest in LMDB."""
