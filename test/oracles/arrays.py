"""numpy as an oracle."""

import base64
import hashlib
import io

import numpy as np


def unpack(text, dtype="uint8"):
    return np.frombuffer(base64.b64decode(text), dtype)


def pack(data):
    return base64.b64encode(bytes(data)).decode()


def digest(*arrays):
    return hashlib.sha256(b"".join(np.ascontiguousarray(array).tobytes() for array in arrays)).hexdigest()[:16]


def saved(array, **options):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, **options)
    return file.getvalue()


def headers(cases):
    files = [(saved(array := np.zeros(shape, dtype)), array.nbytes) for dtype, shape in cases]
    return [file[: len(file) - size].decode("latin1") for file, size in files]


def stored_forms(descrs):
    """Arrays that count from 0, in each type and header version."""
    return [pack(saved(np.arange(6).reshape(2, 3).astype(d), version=(i % 3 + 1, 0))) for i, d in enumerate(descrs)]


def normalized(pixels, divisor, mean, std, scale, dtype):
    values = unpack(pixels).reshape(-1, 3).astype(np.float32)
    return digest(
        ((values / np.float32(divisor) - np.float32(mean)) / np.float32(std) * np.float32(scale)).astype(dtype)
    )


def archives():
    """Tars in Python's three formats, and a devkit of three pictures. Each member holds its own name."""
    import tarfile

    from scipy.io import savemat

    def tar(members, mode="w", **options):
        file = io.BytesIO()
        with tarfile.open(fileobj=file, mode=mode, **options) as archive:
            for name, content in members.items():
                info = tarfile.TarInfo(name)
                if isinstance(content, str):
                    info.type, info.linkname = tarfile.LNKTYPE, content
                else:
                    info.size = len(content)
                archive.addfile(info, io.BytesIO(content) if info.size else None)
        data = file.getvalue()
        return pack(data if mode != "w" else data[: -(-len(data.rstrip(b"\0")) // 512) * 512 + 1024])

    names = ["./b.jpg", "sub/é ü.JPG", f"{'long/' * 25}c.jpg", "sub/._x.jpg"]
    members = {name: name.encode() for name in names} | {"link.jpg": "./b.jpg"}
    meta = io.BytesIO()
    synsets = np.array([(1, "n02119789"), (2, "n01440764")], [("ILSVRC2012_ID", "O"), ("WNID", "O")])
    savemat(meta, {"synsets": synsets}, do_compression=True)
    devkit = {"kit/data/meta.mat": meta.getvalue(), "kit/data/ILSVRC2012_validation_ground_truth.txt": b"2\n1\n2\n"}
    return {
        **{form: tar(members, format=getattr(tarfile, f"{form}_FORMAT")) for form in ("USTAR", "GNU", "PAX")},
        "escaping": tar({"../../x.jpg": b"x"}),
        "devkit": tar(devkit, "w:gz"),
    }
