"""Parquet files with boxes and masks, in the layouts of Hugging Face's datasets."""

import base64
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image


def _cell(mode, level):
    buffer = io.BytesIO()
    Image.new(mode, (100, 50), level).save(buffer, "PNG")
    return {"bytes": buffer.getvalue(), "path": None}


def _file(columns, features=None):
    buffer = io.BytesIO()
    metadata = {"huggingface": json.dumps({"info": {"features": features or {}}})}
    pq.write_table(
        pa.table(columns, metadata=metadata), buffer, row_group_size=1, write_statistics=False, store_schema=True
    )
    return base64.b64encode(buffer.getvalue()).decode()


def files():
    """Two pictures of 100 by 50. The first has a dog, and the second nothing."""
    pictures = [_cell("RGB", "white"), _cell("RGB", "red")]
    category = {"category": {"names": ["cat", "dog"], "_type": "ClassLabel"}}

    def of_lists(box, **more):
        dog = {"bbox": [box], "category": [1], **more}
        objects = [dog, {key: [] for key in dog}]
        return _file({"image": pictures, "objects": objects}, {"objects": {"feature": category, "_type": "Sequence"}})

    structs = [[{"bbox": [60, 10, 90, 40], "category": 1}], []]
    return {
        "xywh": of_lists([60.0, 10, 30, 30]),
        "area": of_lists([10.0, 10, 30, 30], area=[400]),
        "unclear": of_lists([10.0, 10, 30, 30]),
        "structs": _file({"image": pictures, "objects": structs}, {"objects": [category]}),
        "masks": _file({"label": [_cell("L", 1), _cell("L", 7)], "pixel_values": pictures}),
        "stereo": _file({"left": pictures, "right": pictures}),
    }
