"""A picture to draw on. Lengths are in the page's pixels, and colours in hex."""

import math
import struct
import zlib

from shop.drawing import font

SCALE = 2


class Canvas:
    def __init__(self, width: int, height: int, colour: str) -> None:
        self._width = width * SCALE
        self._rows = [bytearray.fromhex(colour) * self._width for _ in range(height * SCALE)]

    def box(self, left: int, top: int, width: int, height: int, colour: str, radius: int = 0) -> None:
        left, top, width, height, radius = (length * SCALE for length in (left, top, width, height, radius))
        ink = bytes.fromhex(colour)
        for y in range(height):
            rise = radius - min(y, height - 1 - y) - 0.5
            corner = radius if rise > 0 else 0
            self._rows[top + y][3 * (left + corner) : 3 * (left + width - corner)] = ink * (width - 2 * corner)
            for x in range(corner):
                cover = radius + 0.5 - math.hypot(radius - x - 0.5, rise)
                self._blend(left + x, top + y, ink, cover)
                self._blend(left + width - 1 - x, top + y, ink, cover)

    def text(
        self, x: float, baseline: float, text: str, size: float, colour: str, *, bold: bool = False, right: bool = False
    ) -> None:
        ink, y = bytes.fromhex(colour), round(baseline * SCALE)
        x -= font.width(text, size) if right else 0
        for letter in text:
            pixel = round(x * SCALE)
            for (across, down), cover in font.pixels(letter, size * SCALE, bold).items():
                self._blend(pixel + across, y + down, ink, cover)
            x += font.width(letter, size)

    def png(self) -> bytes:
        header = struct.pack(">IIBBBBB", self._width, len(self._rows), 8, 2, 0, 0, 0)
        image = zlib.compress(b"".join(b"\0" + row for row in self._rows))
        chunks = (b"IHDR" + header, b"IDAT" + image, b"IEND")
        return b"\x89PNG\r\n\x1a\n" + b"".join(
            struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
        )

    def _blend(self, x: int, y: int, ink: bytes, cover: float) -> None:
        if cover > 0 and 0 <= x < self._width and 0 <= y < len(self._rows):
            row = self._rows[y]
            for at, value in enumerate(ink, 3 * x):
                row[at] = value if cover >= 1 else row[at] + int((value - row[at]) * cover)
