"""This module scales a picture down and converts it, for a model to see. It runs in the reader's process."""

import io
from typing import TYPE_CHECKING

from samestream.core.media.picture_parts import MAX_PICTURES_AT_ONCE, parts_of, scaled_size
from samestream.media.file_contents import FileContents

if TYPE_CHECKING:
    from PIL.Image import Image

PICTURE_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "AVIF", "HEIF")
JPEG_QUALITY = 85


def read_picture(data: bytes, first_part: int) -> FileContents | None:
    """Convert a picture to a small, upright JPEG, or a long one to several. Return None if the file is no picture."""
    import pi_heif
    from PIL import Image, ImageOps, UnidentifiedImageError

    pi_heif.register_heif_opener()
    try:
        image = Image.open(io.BytesIO(data), formats=PICTURE_FORMATS)
    except UnidentifiedImageError:
        # The caller tries the other kinds of file.
        return None
    except Image.DecompressionBombError:
        # Unpacking it would take too much memory, and its `lack` says so.
        return FileContents(kind="picture", lack="too_large")
    # A picture with a palette would be scaled by leaving pixels out, which breaks up small letters.
    smooth = image.convert("RGBA") if image.mode in ("P", "1") else image
    smooth.thumbnail(scaled_size(*image.size))
    upright = ImageOps.exif_transpose(smooth)
    boxes = parts_of(*upright.size)
    wanted = boxes[first_part - 1 :][:MAX_PICTURES_AT_ONCE]
    pictures = tuple(to_jpeg(upright.crop(box)) for box in wanted)
    return FileContents(kind="picture", pictures=pictures, picture_count=len(boxes))


def to_jpeg(image: "Image") -> bytes:
    """Return a picture as a JPEG on white, without metadata such as where it was taken."""
    from PIL import Image

    pixels = image.convert("RGBA")
    # Only the pixels are copied to the new image, which is what leaves the metadata behind.
    canvas = Image.new("RGB", pixels.size, "white")
    canvas.paste(pixels, mask=pixels)
    jpeg = io.BytesIO()
    canvas.save(jpeg, "JPEG", quality=JPEG_QUALITY)
    return jpeg.getvalue()
