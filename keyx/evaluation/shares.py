"""Which documents are kept for testing. A document's id alone decides, so its part never changes."""

from hashlib import blake2b

HELD_OUT_SHARE = 0.2


def lot(document_id: str) -> float:
    """A number from 0 to 1 that is the same on any machine, and looks random from one id to the next."""
    return int.from_bytes(blake2b(document_id.encode(), digest_size=6).digest()) / 2**48


def is_held_out(document_id: str) -> bool:
    return lot(document_id) < HELD_OUT_SHARE
