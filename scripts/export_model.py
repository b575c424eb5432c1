"""Exports a Hugging Face or timm classifier, or DETR, to ONNX, and can quantise it with a folder of npy tensors.

    python scripts/export_model.py microsoft/resnet-50 resnet50 [--calibration calibration/tensors]

The folder gets the model's configs, model.onnx and, when calibrated, model_int8.onnx.
"""

import argparse
import shutil
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from onnxruntime import quantization


def load_classifier(name):
    """The network, giving plain scores."""
    if name.startswith("timm/"):
        import timm

        return timm.create_model(f"hf-hub:{name}", pretrained=True)
    from transformers import AutoModelForImageClassification

    network = AutoModelForImageClassification.from_pretrained(name)
    network.register_forward_hook(lambda _module, _inputs, outputs: outputs.logits)
    return network


def copy_configs(name, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for config in ["config.json"] if name.startswith("timm/") else ["config.json", "preprocessor_config.json"]:
        shutil.copyfile(hf_hub_download(name, config), folder / config)


def export(name, folder, size=224):
    network = load_classifier(name)
    copy_configs(name, folder)
    ports = {"input_names": ["pixels"], "output_names": ["scores"]}
    batch = {"pixels": {0: "batch"}, "scores": {0: "batch"}}
    example = (torch.zeros(1, 3, size, size),)
    torch.onnx.export(network.eval(), example, folder / "model.onnx", **ports, dynamic_axes=batch, dynamo=False)
    return network


def export_detr(name, folder):
    """DETR takes pictures of any size, each with a mask of the pixels that are not padding."""
    from transformers import AutoModelForObjectDetection

    network = AutoModelForObjectDetection.from_pretrained(name, attn_implementation="eager")
    network.register_forward_hook(lambda _module, _inputs, outputs: (outputs.logits, outputs.pred_boxes))
    copy_configs(name, folder)
    ports = {"input_names": ["pixel_values", "pixel_mask"], "output_names": ["logits", "pred_boxes"]}
    axes = {
        "pixel_values": {0: "batch", 2: "height", 3: "width"},
        "pixel_mask": {0: "batch", 1: "height", 2: "width"},
        "logits": {0: "batch"},
        "pred_boxes": {0: "batch"},
    }
    example = (torch.zeros(1, 3, 96, 128), torch.ones(1, 96, 128, dtype=torch.int64))
    torch.onnx.export(network.eval(), example, folder / "model.onnx", **ports, dynamic_axes=axes, dynamo=False)


def quantize(folder, tensors):
    class Tensors(quantization.CalibrationDataReader):
        files = iter(sorted(tensors.rglob("*.npy")))

        def get_next(self):
            return next(({"pixels": np.load(file)[None]} for file in self.files), None)

    quantization.quantize_static(folder / "model.onnx", folder / "model_int8.onnx", Tensors(), per_channel=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("name")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", type=int, default=224, help="the side of a classifier's input")
    parser.add_argument("--calibration", type=Path)
    arguments = parser.parse_args()
    if "detr" in arguments.name:
        export_detr(arguments.name, arguments.folder)
    else:
        export(arguments.name, arguments.folder, arguments.size)
    if arguments.calibration:
        quantize(arguments.folder, arguments.calibration)
