"""The HTTP API and the review page: a thin edge on `keyx.Client`."""
