"""Less usual forms of binary files, as their own libraries write them."""

import base64
import gzip
import io
import zipfile

import cv2
import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import soundfile
from PIL import Image

CLASSES = np.array([[0, 1, 2], [2, 1, 0]])


def _written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def _pillow_tiff(image, **options):
    return _written(lambda file: image.save(file, "TIFF", **options))


def _masks():
    palette = Image.fromarray(CLASSES.astype("u1"))
    palette.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
    files = {f"{dtype}.tif": CLASSES.astype(dtype) for dtype in ("int8", "int16", "uint16", "int32", "float32")}
    files["negative.tif"] = (CLASSES - 1).astype("int16")
    files["fraction.tif"] = (CLASSES / 2).astype("float32")
    return {
        **{name: cv2.imencode(".tif", levels)[1].tobytes() for name, levels in files.items()},
        "palette.tif": _pillow_tiff(palette, compression="tiff_lzw"),
        "bigtiff.tif": _pillow_tiff(palette, big_tiff=True),
        "bilevel.tif": _pillow_tiff(Image.fromarray(CLASSES > 0)),
        "lossy.tif": _pillow_tiff(palette.convert("L"), compression="jpeg"),
    }


def _parquet(**options):
    image = pa.array(
        [{"bytes": b"\x89PNG picture", "path": None}], pa.struct({"bytes": pa.binary(), "path": pa.string()})
    )
    return _written(lambda file: pq.write_table(pa.table({"image": image}), file, write_statistics=False, **options))


def _hdf5(userblock_size=0, **dataset):
    def write(file):
        with h5py.File(file, "w", userblock_size=userblock_size) as root:
            root.create_dataset("data", **dataset)

    return _written(write)


def _zip(file):
    with zipfile.ZipFile(file, "w") as archive:
        for name in ("AAA/0.png", "BBB/0.png"):
            archive.writestr(zipfile.ZipInfo(name), b"picture")


def files():
    made = {
        **_masks(),
        "lz4.parquet": _parquet(compression="lz4", data_page_version="2.0"),
        "checksums.parquet": _parquet(compression="none", write_page_checksum=True),
        "gzip.parquet": _parquet(compression="gzip", compression_level=1),
        "endless.h5": _hdf5(shape=(10**15, 3), dtype="f4", chunks=(1000, 3)),
        "userblock.h5": _hdf5(userblock_size=8192, data=[1, 2, 3]),
        "classes.zip": _written(_zip),
        "stereo.wav": _written(lambda file: soundfile.write(file, np.zeros((40, 2)), 8000, format="WAV")),
    }
    return {name: base64.b64encode(gzip.compress(content, mtime=0)).decode() for name, content in made.items()}
