"""Notebooks and Word files."""

import base64
import io
import json

from PIL import Image


def picture(colour):
    stream = io.BytesIO()
    Image.new("RGB", (200, 150), colour).save(stream, "PNG")
    return stream.getvalue()


def bundle(data):
    return {"image/png": base64.b64encode(data).decode()}


def markdown_cell(text, **more):
    return {"cell_type": "markdown", "metadata": {}, "source": text.splitlines(keepends=True), **more}


def notebook(*cells):
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}, indent=1)


def word_file(file, *paragraphs):
    """Each paragraph is a style and its text, or a picture's bytes."""
    import docx

    document = docx.Document()
    for paragraph in paragraphs:
        if isinstance(paragraph, bytes):
            document.add_picture(io.BytesIO(paragraph))
        else:
            document.add_paragraph(paragraph[1], paragraph[0])
    document.save(file)
    return document
