"""Trains models from labelled documents. The only part of keyx that needs torch."""

from keyx.training.run import train

__all__ = ["train"]
