"""The former home of `pipeline.index_pending`."""

from gitevolve.learn.pipeline import index_pending

scan_pending = index_pending
