"""Holds tensorprep against transformers, timm, torch, OpenCV and ONNX Runtime, on real pictures and real models.

    python scripts/compare_models.py [folder with images/ and val_map.txt]

It downloads models from Hugging Face, prints a table, and exits with 1 where a comparison fails.
"""

import contextlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import timm
import torch
import transformers
from export_model import export, export_detr, quantize
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from torchvision.transforms import functional

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "test" / "oracles"))
from pictures import letterbox  # noqa: E402

DATA = Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT.parent / "shared" / "data" / "imagenet"
COCO_DATA = ROOT.parent / "shared" / "data" / "coco"
PICTURES = sorted((DATA / "images").iterdir())
SAMPLES = ["--input", DATA / "images", "--labels", DATA / "val_map.txt"]
passed = []


def tensorprep(*words):
    command = ["node", ROOT / "bin" / "tensorprep.js", *words, "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def report(what, result, good):
    passed.append(good)
    print(f"| {what} | {result}{'' if good else ' FAILED'} |", flush=True)


def compare(what, words, reference, tolerance=0.0, output="tensors", samples=SAMPLES):
    with tempfile.TemporaryDirectory() as folder:
        tensorprep("run", *words, *samples, "--emit", output, "--output", folder)
        pairs = ((np.load(f"{folder}/{output}/{path.name}.npy"), np.asarray(reference(path))) for path in PICTURES)
        worst = max(
            np.abs(a.astype(float) - b).max() if (a.shape, a.dtype) == (b.shape, b.dtype) else np.inf for a, b in pairs
        )
    report(what, f"within {worst:.1e}" if worst else "equal", worst <= tolerance)


def rgb(path):
    return Image.open(path).convert("RGB")


def with_processor(processor):
    return lambda path: processor(rgb(path), return_tensors="np")["pixel_values"][0]


def retinanet(path):
    values = functional.normalize(functional.to_tensor(rgb(path)), [0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
    return torch.nn.functional.interpolate(values[None], (800, 800), mode="bilinear", align_corners=False)[0]


def compare_tensors(scratch):
    for name in ("microsoft/resnet-50", "google/vit-base-patch16-224", "facebook/dinov2-small"):
        processor = transformers.AutoImageProcessor.from_pretrained(name, backend="pil")
        config = hf_hub_download(name, "preprocessor_config.json")
        compare(f"transformers, {name}", ["huggingface", "--processor", config], with_processor(processor))
        processor = transformers.AutoImageProcessor.from_pretrained(name, backend="torchvision")
        words = ["huggingface", "--processor", config, "--set", "processor.backend=torchvision"]
        compare(f"transformers with torchvision, {name}", words, with_processor(processor))
    for kind in ("CLIP", "DeiT"):
        processor = getattr(transformers, f"{kind}ImageProcessorPil")()
        (config,) = processor.save_pretrained(scratch / kind)
        compare(f"transformers, {kind}'s defaults", ["huggingface", "--processor", config], with_processor(processor))
    name = "timm/resnet50.a1_in1k"
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(timm.create_model(f"hf-hub:{name}")))
    compare(name, ["huggingface", "--processor", hf_hub_download(name, "config.json")], lambda p: transform(rgb(p)))
    compare(
        "OpenCV, letterbox", ["yolo-letterbox"], lambda p: letterbox(cv2.imread(p, cv2.IMREAD_COLOR_RGB), (640, 640))
    )
    compare("torch, RetinaNet", ["mlperf-retinanet"], retinanet, 1e-5, "fp32")


def quantize_linear(scale, zero_point, code):
    constants = [
        helper.make_tensor("s", TensorProto.FLOAT, [], [scale]),
        helper.make_tensor("z", code, [], [zero_point]),
    ]
    ports = [
        [helper.make_tensor_value_info(name, kind, None)] for name, kind in (("x", TensorProto.FLOAT), ("y", code))
    ]
    graph = helper.make_graph([helper.make_node("QuantizeLinear", ["x", "s", "z"], ["y"])], "q", *ports, constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    return onnxruntime.InferenceSession(model.SerializeToString())


def compare_resnet(scratch):
    name, folder = "microsoft/resnet-50", scratch / "resnet50"
    network, model = export(name, folder), folder / "model.onnx"
    prepare = with_processor(transformers.AutoImageProcessor.from_pretrained(name, backend="pil"))
    unlabelled = ["--input", DATA / "images"]
    compare("ResNet-50 with no pipeline, without labels", ["--model", model], prepare, samples=unlabelled)
    recipe = ["huggingface", "--processor", folder, "--model", model]
    for dtype, code, zero_point in (("int8", TensorProto.INT8, -14), ("uint8", TensorProto.UINT8, 114)):
        session = quantize_linear(0.0186, zero_point, code)
        words = [*recipe[:3], "--quantize", f"scale=0.0186,zero-point={zero_point},dtype={dtype}"]
        compare(f"ONNX Runtime, QuantizeLinear to {dtype}", words, lambda p: session.run(None, {"x": prepare(p)})[0])

    tensorprep("calibrate", *recipe, *SAMPLES, "--sample", "50", "--save-pipeline", scratch / "int8.yaml")
    tensorprep("run", scratch / "int8.yaml", *SAMPLES, "--emit", "fp32,tensors", "--output", scratch / "both")
    found = tensorprep("verify", scratch / "both", "--model", model, "--save-results", scratch / "results")[
        "comparison"
    ]
    with torch.no_grad():
        theirs = [int(network(torch.from_numpy(prepare(path))[None]).argmax()) for path in PICTURES]
    same = sum(np.load(scratch / "results" / f"{p.name}.npy").argmax() == top for p, top in zip(PICTURES, theirs))
    report("ResNet-50: same class as the Python pipeline", f"{same} of {len(PICTURES)}", same == len(PICTURES))
    kept = found["quantizedTop1"] / found["floatTop1"]
    figures = f"{found['quantizedTop1']:.2%} against {found['floatTop1']:.2%}: {kept:.2%} kept"
    report("ResNet-50: top-1 of calibrated int8 input against float", figures, kept >= 0.99)

    tensorprep("run", *recipe, *SAMPLES, "--sample", "16", "--output", scratch / "calibration")
    quantize(folder, scratch / "calibration" / "tensors")
    quantized = ["--model", folder / "model_int8.onnx"]
    tensorprep(
        "run", *recipe[:3], *quantized, *SAMPLES, "--quantize", "model", "--emit", "tensors", "--output", scratch / "q"
    )
    top1 = tensorprep("verify", scratch / "q", *quantized)["top1"]
    print(f"| ResNet-50 quantised whole, `--quantize model`: top-1 | {top1:.2%} |")


def detr_map(name, annotations):
    """transformers' own result, one picture at a time and with its Pillow backend."""
    processor = transformers.AutoImageProcessor.from_pretrained(name, backend="pil")
    network = transformers.AutoModelForObjectDetection.from_pretrained(name)
    truth, detections = COCO(annotations), []
    for picture in truth.imgs.values():
        image = rgb(COCO_DATA / "images" / picture["file_name"])
        with torch.no_grad():
            outputs = network(**processor(image, return_tensors="pt"))
        (found,) = processor.post_process_object_detection(outputs, threshold=0, target_sizes=[image.size[::-1]])
        for score, label, (x, y, right, bottom) in zip(*(found[key].tolist() for key in ("scores", "labels", "boxes"))):
            box = [x, y, right - x, bottom - y]
            detections.append({"image_id": picture["id"], "category_id": label, "score": score, "bbox": box})
    evaluation = COCOeval(truth, truth.loadRes(detections), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return evaluation.stats[0]


def compare_detr(scratch):
    name, folder, annotations = "facebook/detr-resnet-50", scratch / "detr", COCO_DATA / "instances_val2017.json"
    export_detr(name, folder)
    with contextlib.redirect_stdout(sys.stderr):
        theirs = detr_map(name, annotations)
    samples = ["--input", COCO_DATA / "images", "--labels", annotations]
    result = tensorprep("run", "--model", folder / "model.onnx", *samples, "--output", scratch / "coco", "--verify")
    ours = result["verification"]["metrics"]["map"]
    report("DETR: mAP against transformers' own", f"{ours:.4f} against {theirs:.4f}", abs(ours - theirs) <= 0.005)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print("| Comparison | Result |\n|---|---|")
        compare_tensors(Path(scratch))
        compare_resnet(Path(scratch))
        if COCO_DATA.exists():
            compare_detr(Path(scratch))
    sys.exit(0 if all(passed) else 1)
