"""Files to attach. bees.ogg is "My sister keeps bees in the garden.", as Piper's en_US-ljspeech voice speaks it.

Of the files in documents/, LibreOffice 7.4 wrote the survey and the costs, python-pptx the talk, pillow-heif the
picture, and msoffcrypto-tool and Info-ZIP the two that have a password.
"""

import io
import zipfile
from pathlib import Path

from PIL import Image
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

SPEECH = Path(__file__).with_name("bees.ogg").read_bytes()


def document(name):
    return (Path(__file__).with_name("documents") / name).read_bytes()


def archive(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        for name, data in files.items():
            packed.writestr(name, data)
    return out.getvalue()


def scan(*colours):
    """Make a PDF whose pages are pictures."""
    out = io.BytesIO()
    first, *others = (Image.new("RGB", (60, 80), colour) for colour in colours)
    first.save(out, "PDF", save_all=True, append_images=others)
    return out.getvalue()


def picture(size=(64, 48), colour="red", kind="PNG", **options):
    out = io.BytesIO()
    Image.new("RGB" if kind == "JPEG" else "RGBA", size, colour).save(out, kind, **options)
    return out.getvalue()


def pdf(*pages, password=None):
    def table(**items):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in items.items()})

    writer = PdfWriter()
    font = table(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page = writer.add_blank_page(600, 800)
        stream = ContentStream(None, None)
        page[NameObject("/Resources")] = table(Font=table(F=font))
        stream.set_data(f"BT /F 9 Tf 9 9 Td ({text}) Tj ET".encode())
        page.replace_contents(stream)
        page.compress_content_streams()
    if password:
        writer.encrypt(password, algorithm="AES-256")
    out = io.BytesIO()
    writer.write(out)
    return out.getvalue()
