"""A local web page on which to click evidence in and watch beliefs move."""

from tacita.errors import needs_extra

with needs_extra("explore"):
    import pygraphviz  # noqa: F401  (Its absence should name this extra, before any page loads.)

    from tacita.explorer.server import create_app, serve

__all__ = ["create_app", "serve"]
