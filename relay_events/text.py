"""Turns a file's bytes into text and a value into TOML, and shortens text."""

import json


def decode(content: bytes, errors: str = "strict") -> str:
    """Decode UTF-8, UTF-16 or UTF-32, with or without a byte order mark.

    The first bytes decide. A statistical detector misreads short files, and would hide a secret or a DROP in them.
    """
    return content.decode(json.detect_encoding(content), errors)


def decode_unknown(content: bytes, errors: str = "replace") -> str:
    """Like `decode`, for a file that may be binary. Such a file keeps its NULs, by which the caller can tell.

    An encrypted file can begin with a NUL as UTF-16 does, but has few after it.
    """
    start = content[:200]
    binary = 0 in start[:2] and start.count(0) <= len(start) / 3
    return content.decode("utf-8", errors) if binary else decode(content, errors)


def toml_value(value: object) -> str:
    """Write a value on one line. JSON's strings are TOML's, but for one control code. A table leaves out its Nones."""
    if isinstance(value, dict):
        pairs = (f"{toml_value(key)} = {toml_value(item)}" for key, item in value.items() if item is not None)
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml_value, value))}]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
