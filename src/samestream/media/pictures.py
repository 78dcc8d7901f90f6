"""This module scales a picture down and converts it, for a model to see. It runs in the reader's process."""

import io

from samestream.media.file_contents import FileContents

PICTURE_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "AVIF")
MAX_SIDE_PIXELS = 1280
JPEG_QUALITY = 85


def read_picture(data: bytes) -> FileContents:
    """Convert a picture to a small, upright JPEG on white, without metadata such as where it was taken."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        image = Image.open(io.BytesIO(data), formats=PICTURE_FORMATS)
    except UnidentifiedImageError:
        # The file is in none of the picture formats, and its `lack` says so.
        return FileContents(lack="unknown")
    except Image.DecompressionBombError:
        # Unpacking it would take too much memory, and its `lack` says so.
        return FileContents(lack="too_large")
    image.thumbnail((MAX_SIDE_PIXELS, MAX_SIDE_PIXELS))
    upright = ImageOps.exif_transpose(image).convert("RGBA")
    # Only the pixels are copied to the new image, which is what leaves the metadata behind.
    canvas = Image.new("RGB", upright.size, "white")
    canvas.paste(upright, mask=upright)
    jpeg = io.BytesIO()
    canvas.save(jpeg, "JPEG", quality=JPEG_QUALITY)
    return FileContents(picture=jpeg.getvalue())
