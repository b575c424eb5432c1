"""Exports a Hugging Face or timm classifier to ONNX, and with a folder of float32 npy tensors also quantises it.

    python scripts/export_model.py microsoft/resnet-50 resnet50 [--calibration calibration/tensors]

The folder gets the model's processor config, model.onnx and, when calibrated, model_int8.onnx.
"""

import argparse
import shutil
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from onnxruntime import quantization


def load(name):
    """The network, giving plain scores, and the name of the file that says how it wants its pictures."""
    if name.startswith("timm/"):
        import timm

        return timm.create_model(f"hf-hub:{name}", pretrained=True), "config.json"
    from transformers import AutoModelForImageClassification

    network = AutoModelForImageClassification.from_pretrained(name)
    network.register_forward_hook(lambda _module, _inputs, outputs: outputs.logits)
    return network, "preprocessor_config.json"


def export(name, folder, size=224):
    network, config = load(name)
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(hf_hub_download(name, config), folder / config)
    ports = {"input_names": ["pixels"], "output_names": ["scores"]}
    batch = {"pixels": {0: "batch"}, "scores": {0: "batch"}}
    example = (torch.zeros(1, 3, size, size),)
    torch.onnx.export(network.eval(), example, folder / "model.onnx", **ports, dynamic_axes=batch, dynamo=False)
    return network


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
    parser.add_argument("--size", type=int, default=224, help="the side of the model's input")
    parser.add_argument("--calibration", type=Path)
    arguments = parser.parse_args()
    export(arguments.name, arguments.folder, arguments.size)
    if arguments.calibration:
        quantize(arguments.folder, arguments.calibration)
