"""Named arrays as bytes for the database: NumPy's own zip format, which has checksums and needs no pickle."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np


class Unreadable(ValueError):
    pass


def pack(arrays: Mapping[str, Any], compress: bool = False) -> bytes:
    out = io.BytesIO()
    (np.savez_compressed if compress else np.savez)(out, allow_pickle=False, **arrays)
    return out.getvalue()


def unpack(data: bytes | memoryview) -> dict[str, Any]:
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as archive:
            return dict(archive)
    except Exception as error:  # damage surfaces as a zip, value, EOF or syntax error, depending on where it is
        raise Unreadable(str(error)) from error
