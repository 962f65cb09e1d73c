import csv
import io

import numpy as np

from shapeext.io.tables import unescape_cell, write_csv


def test_text_stays_text_and_reads_back():
    texts = ["=1+1", "+a", "-a", "@a", " =a", "\ta", "\ra", "'=a", "'tis", "a;=b", 'a,"b"\nc', "馬"]
    stream = io.StringIO(newline="")
    write_csv(stream, ["text", "number"], ([text, np.float64(-1.5)] for text in texts))
    assert '"a;=b"' in stream.getvalue()
    stream.seek(0)
    _, *rows = csv.reader(stream)
    assert not any(text.lstrip()[0] in "=+-@" for text, _ in rows)
    assert [(unescape_cell(text), number) for text, number in rows] == [(text, "-1.5") for text in texts]
