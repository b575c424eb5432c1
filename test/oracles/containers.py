"""Archives and Parquet files, as Python's own libraries write them."""

import base64
import gzip
import io
import json
import tarfile
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq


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
