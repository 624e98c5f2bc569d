"""Results as a table, JSON Lines or CSV."""

from keyx.exports.writers import Format, write_results
from keyx.text.escaping import printable

__all__ = ["Format", "printable", "write_results"]
