"""Alembic migrations. `keyx db upgrade` runs them."""
