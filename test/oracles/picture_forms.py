"""Less usual picture files, with what OpenCV and Pillow make of them."""

import io
import struct
import zlib

import cv2
import numpy as np
from arrays import digest, pack
from pictures import decode, opencv_file, pillow_file, scene, turned
from PIL import Image, ImageOps


def summary(pixels):
    return [*pixels.shape, digest(np.ascontiguousarray(pixels))]


def xmp(orientation, element=False):
    tag = f"><tiff:Orientation>{orientation}</tiff:Orientation>" if element else f' tiff:Orientation="{orientation}">'
    return f"<x:xmpmeta><rdf:RDF><rdf:Description{tag}</rdf:Description></rdf:RDF></x:xmpmeta>".encode()


def chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def segment(data):
    return b"\xff\xe1" + struct.pack(">H", len(data) + 2) + data


def orientations():
    picture = Image.fromarray(scene(5, 8))
    png, jpeg = pillow_file(picture, "PNG"), pillow_file(picture, "JPEG", optimize=True)
    exif, untagged = turned(6).tobytes(), Image.Exif()
    untagged[0x010F] = "Maker"
    as_long = b"Exif\0\0MM\0*" + struct.pack(">IHHHIII", 8, 1, 0x0112, 4, 1, 6, 0)
    profile = f"\nexif\n{len(exif):8}\n{exif.hex()[:40]}\n{exif.hex()[40:]}\n".encode()
    chunks = {
        "eXIf": chunk(b"eXIf", exif[6:]),
        "eXIf with a prefix": chunk(b"eXIf", exif),
        "text named exif": chunk(b"tEXt", b"exif\0" + exif),
        "profile": chunk(b"tEXt", b"Raw profile type exif\0" + profile),
        "compressed profile": chunk(b"zTXt", b"Raw profile type exif\0\0" + zlib.compress(profile)),
        "international profile": chunk(b"iTXt", b"Raw profile type exif\0\0\0\0\0" + profile),
        "APP1 profile": chunk(b"tEXt", b"Raw profile type APP1\0" + profile),
        "XMP": chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + xmp(8)),
        "compressed XMP": chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0en\0\0" + zlib.compress(xmp(5, True))),
        "XMP as text": chunk(b"tEXt", b"XML:com.adobe.xmp\0" + xmp(3)),
    }
    chunks["profile and eXIf"] = chunks["profile"] + chunk(b"eXIf", turned(3).tobytes()[6:])
    files = {f"PNG {name}": png[:33] + data + png[33:] for name, data in chunks.items()}
    files |= {f"PNG late {name}": png[:-12] + chunks[name] + png[-12:] for name in ("eXIf", "profile", "XMP")}
    namespace = b"http://ns.adobe.com/xap/1.0/\0"
    segments = {
        "XMP before EXIF": segment(namespace + xmp(3)) + segment(exif),
        "two EXIF": segment(exif) + segment(turned(3).tobytes()),
        "second EXIF": segment(untagged.tobytes()) + segment(exif),
        "a long": segment(as_long),
        "out of range": segment(turned(9).tobytes()),
    }
    files |= {f"JPEG {name}": jpeg[:2] + data + jpeg[2:] for name, data in segments.items()}
    for form in ("JPEG", "WEBP", "AVIF"):
        files |= {
            f"{form} EXIF": pillow_file(picture, form, exif=turned(7)),
            f"{form} XMP": pillow_file(picture, form, xmp=xmp(6)),
            f"{form} XMP element": pillow_file(picture, form, xmp=xmp(8, True), exif=untagged),
            f"{form} EXIF over XMP": pillow_file(picture, form, xmp=xmp(6), exif=turned(1)),
        }
    bare = pillow_file(picture, "WEBP", exif=b"skip.." + exif[6:])
    files["WEBP EXIF with a prefix"] = bare.replace(b"skip..", exif[:6])
    files["TIFF tag"] = pillow_file(picture, "TIFF", exif=turned(3))
    files["TIFF XMP"] = pillow_file(picture, "TIFF", tiffinfo={700: xmp(3)})
    files["TIFF tag over XMP"] = pillow_file(picture, "TIFF", tiffinfo={700: xmp(3), 274: 1})
    return {
        name: {
            "file": pack(data),
            "opencv": summary(decode(data, "opencv")),
            "pillow": summary(decode(data, "pillow")),
            "upright": summary(np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("RGB"))),
        }
        for name, data in files.items()
    }


def netpbm_file(kind, maximum):
    shape = (5, 11, 3) if kind in (3, 6) else (5, 11)
    values = np.random.default_rng(kind).integers(0, maximum + 1, shape)
    header = f"P{kind}\n# A comment\n11 5\n" + ("" if kind in (1, 4) else f"{maximum}\n")
    if kind <= 3:
        return (header + " ".join(map(str, values.flat)) + "\n").encode()
    stored = np.packbits(values, axis=1) if kind == 4 else values.astype(">u2" if maximum > 255 else "u1")
    return header.encode() + stored.tobytes()


def netpbm():
    forms = [(1, 1), (4, 1), *((kind, maximum) for kind in (2, 3, 5, 6) for maximum in (255, 100, 4095, 65535))]
    files = {f"P{kind} to {maximum}": netpbm_file(kind, maximum) for kind, maximum in forms}
    return {
        name: {"file": pack(data), **{like: summary(decode(data, like)) for like in ("opencv", "pillow")}}
        for name, data in files.items()
    }


def sixteen_bits():
    """Pillow keeps the 16 bits of grey pictures only."""
    deep = np.random.default_rng(0).integers(0, 65536, (5, 7, 4), np.uint16)
    kinds = {"grey": deep[..., 0], "RGB": deep[..., :3], "RGBA": deep}
    files = {f"{form} {kind}": opencv_file(kinds[kind], f".{form}") for form in ("png", "tiff") for kind in kinds}
    files |= {f"P{k} to {m}": netpbm_file(k, m) for k in (2, 5, 6) for m in (4095, 65535)}
    files["png turned"] = pillow_file(Image.fromarray(deep[..., 0]), "PNG", exif=turned(6))
    files["tiff big-endian"] = pillow_file(Image.fromarray(deep[..., 0].astype(">u2")), "TIFF")
    answers = {}
    for name, data in files.items():
        opencv = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR)
        answers[name] = {"file": pack(data), "opencv": summary(opencv[:, :, ::-1])}
        picture = Image.open(io.BytesIO(data))
        if picture.mode.startswith("I"):
            answers[name]["pillow"] = summary(np.dstack([np.asarray(picture).astype(np.uint16)] * 3))
    return answers


def masks():
    ids = np.random.default_rng(0).integers(0, 4, (6, 9), np.uint8)
    mask = Image.frombytes("P", (9, 6), ids.tobytes())
    mask.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0, 0, 128, 0])
    files = [pillow_file(mask, "PNG", **options) for options in ({"bits": 8}, {"bits": 2}, {"transparency": 0})]
    return {"files": [pack(data) for data in files], "ids": ids.flatten().tolist()}
