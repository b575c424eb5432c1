"""Archives, Parquet files and masks, as Python's own libraries write them."""

import base64
import gzip
import io
import json
import tarfile
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image


def _tar(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files:
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def _zip(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files:
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()


def _parquet(files, labels, classes, **options):
    table = pa.table({"image": [{"bytes": content, "path": name} for name, content in files], "label": labels})
    features = {"image": {"_type": "Image"}, "label": {"names": classes, "_type": "ClassLabel"}}
    buffer = io.BytesIO()
    pq.write_table(
        table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})}), buffer, **options
    )
    return buffer.getvalue()


def packed(pictures, labels, classes):
    """The pictures in each kind of container, in reverse order, and some containers that must be refused."""
    files = [(name, base64.b64decode(content)) for name, content in pictures.items()][::-1]
    labels = labels[::-1]
    keyed = [
        [(name, content), (name.split(".")[0] + ".cls", b"%d" % label)] for (name, content), label in zip(files, labels)
    ]
    pages = {"data_page_size": 1, "write_batch_size": 2, "dictionary_pagesize_limit": 1}
    made = {
        "all.tar": _tar(files),
        "all.tar.gz": gzip.compress(_tar(files), mtime=0),
        "all.zip": _zip(files),
        "stored.zip": _zip(files, zipfile.ZIP_STORED),
        "all.parquet": _parquet(files, labels, classes, row_group_size=4),
        "pages.parquet": _parquet(files, labels, classes, compression="zstd", data_page_version="2.0", **pages),
        "shards/0.tar": _tar(sum(keyed[::2], [])),
        "shards/1.tar.gz": gzip.compress(_tar(sum(keyed[1::2], [])), mtime=0),
        "odd/pathless.parquet": _parquet([(None, content) for _, content in files], [-1] * len(files), classes),
        "odd/climbing.parquet": _parquet([("../a.png", files[0][1])], [0], classes),
        "odd/climbing.zip": _zip([("a/../../b.png", files[0][1])]),
        "odd/absolute.zip": _zip([("/etc/b.png", files[0][1])]),
        "odd/bzip2.zip": _zip(files[:1], zipfile.ZIP_BZIP2),
    }
    return {name: base64.b64encode(gzip.compress(content, mtime=0)).decode() for name, content in made.items()}


def masks():
    """Masks in each of PNG's forms, with the values that Pillow reads from them."""
    levels = np.array([[0, 1, 2], [3, 2, 255]], np.uint8)

    def palette(indices):
        picture = Image.frombytes("P", (3, 2), indices.tobytes())
        # Some entries share a colour, so the colours cannot tell the indices.
        picture.putpalette(
            [channel for index in range(indices.max().item() + 1) for channel in (index // 2 * 99 % 256, 0, 9)]
        )
        return picture

    pictures = {
        "palette.png": (palette(levels), {"transparency": 0}),
        "two.bits_mask.png": (palette(levels % 4), {"bits": 2}),
        "grey.png": (Image.fromarray(levels), {}),
        "wide.png": (Image.fromarray(levels.astype(np.uint16) * 3), {}),
        "binary.png": (Image.fromarray(levels > 1), {}),
        "colour.png": (palette(levels).convert("RGB"), {}),
    }
    files, values = {}, {}
    for name, (picture, options) in pictures.items():
        buffer = io.BytesIO()
        picture.save(buffer, "PNG", **options)
        files[name] = base64.b64encode(buffer.getvalue()).decode()
        if picture.mode != "RGB":
            values[name] = np.array(Image.open(buffer)).astype(int).ravel().tolist()
    return {"files": files, "values": values}


def stack():
    """Twelve samples whose values are their index, with labels of every kind."""
    kinds = np.array([0] * 8 + [2, 1, 2, 1])
    buffer = io.BytesIO()
    np.savez_compressed(
        buffer,
        data=np.arange(12, dtype=np.float32).repeat(3).reshape(12, 3),
        words=np.array(["idle", "fault", "run"])[kinds],
        signs=np.where(kinds > 0, 1, -1),
        from_one=kinds + 1,
        hot=np.eye(3)[kinds],
        values=np.stack([kinds / 2, kinds / 4], 1),
    )
    return base64.b64encode(buffer.getvalue()).decode()
