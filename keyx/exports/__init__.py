"""Results as a table, JSON Lines or CSV."""

from keyx.exports.escaping import printable
from keyx.exports.writers import Format, write_results

__all__ = ["Format", "printable", "write_results"]
