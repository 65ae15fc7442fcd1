"""Ids for stored results."""

import uuid


def new_id() -> str:
    """Sixteen random hexadecimal digits."""
    return uuid.uuid4().hex[:16]
