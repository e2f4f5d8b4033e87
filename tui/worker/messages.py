"""The protocol between the interface and its workers: length-prefixed pickles."""

import pickle
from typing import Literal

LENGTH_BYTES = 8
Kind = Literal["done", "failed", "progress"]


def pack_message(message: object) -> bytes:
    body = pickle.dumps(message)
    return len(body).to_bytes(LENGTH_BYTES) + body
