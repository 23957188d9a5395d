"""What pages need to know about a picture."""

import io

from PIL import Image


def size_attributes(png: bytes, width: int) -> str:
    """Return the attributes that reserve an image's room, so that the page does not jump."""
    with Image.open(io.BytesIO(png)) as image:
        height = round(width * image.height / image.width)
    return f'width="{width}" height="{height}"'
