"""Automated content analysis of news. The names in `__all__` are the public API."""

import logging

import lazy_loader

# __init__.pyi lists them. Each is imported on first use, so that `newscoder --help` loads no NumPy or pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

logging.getLogger(__name__).addHandler(logging.NullHandler())
