"""One module for each group of routes. A route's docstring is its text on the OpenAPI page."""
