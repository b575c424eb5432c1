"""Draws the demo's pictures and trains its classifier. Needs scripts/requirements-models.txt.

A picture shows one shape, and its label is the shape that was drawn. The shipped pictures come from
another seed than the training set.
"""

import io
import math
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw
from torch import nn
from torchvision import transforms

DEMO = Path(__file__).resolve().parent.parent / "demo"
SIZE, TRAINING_PICTURES, EPOCHS, SHIPPED_PER_CLASS = 48, 16000, 8, 8


def polygon(corners, inner=1.0):
    """A regular polygon, or a star whose every second corner is drawn in."""
    steps = corners if inner == 1 else 2 * corners
    return [(2 * math.pi * i / steps, inner if i % 2 else 1.0) for i in range(steps)]


SHAPES = {
    "circle": polygon(48),
    "cross": [(q * math.pi / 2 + a, r) for q in range(4) for a, r in ((-0.3, 1), (0.3, 1), (math.pi / 4, 0.42))],
    "hexagram": polygon(6, 0.58),
    "ring": polygon(48),
    "square": polygon(4),
    "star": polygon(5, 0.4),
    "stripe": [(a, 1.0) for a in (-0.25, 0.25, math.pi - 0.25, math.pi + 0.25)],
    "triangle": polygon(3),
}


def draw(shape, random):
    """The JPEG bytes of one shape, at a random size, place, angle and colour, on a mottled ground."""
    width, height = (int(n) for n in random.integers(96, 161, 2))
    dark, light = random.integers(0, 100, 3), random.integers(156, 256, 3)
    ground, ink = (dark, light) if random.random() < 0.5 else (light, dark)
    mottling = np.clip(ground + random.normal(0, 18, (4, 4, 3)), 0, 255).astype(np.uint8)
    picture = Image.fromarray(mottling).resize((width, height), Image.BICUBIC)
    short = min(width, height)
    radius, turn = short * random.uniform(0.24, 0.36), random.uniform(0, 2 * math.pi)
    x, y = np.array([width, height]) / 2 + random.uniform(-0.06, 0.06, 2) * short
    corners = [(x + radius * r * math.cos(a + turn), y + radius * r * math.sin(a + turn)) for a, r in SHAPES[shape]]
    colour = tuple(int(c) for c in ink)
    style = {"outline": colour, "width": int(radius / 3)} if shape == "ring" else {"fill": colour}
    ImageDraw.Draw(picture).polygon(corners, **style)
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=85)
    return file.getvalue()


def train():
    # The same recipe as demo/pipeline.yaml, before it quantises.
    prepare = transforms.Compose(
        [transforms.Resize(54), transforms.CenterCrop(SIZE), transforms.ToTensor(), transforms.Normalize(0.5, 0.5)]
    )
    random, names = np.random.default_rng(1), list(SHAPES)
    labels = torch.arange(TRAINING_PICTURES) % len(names)
    inputs = torch.stack([prepare(Image.open(io.BytesIO(draw(names[label], random)))) for label in labels])

    def block(channels_in, channels_out):
        return nn.Conv2d(channels_in, channels_out, 3, stride=2, padding=1), nn.BatchNorm2d(channels_out), nn.ReLU()

    torch.manual_seed(1)
    head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, len(names))
    model = nn.Sequential(*block(3, 16), *block(16, 32), *block(32, 48), *block(48, 64), *head)
    optimiser = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=EPOCHS * TRAINING_PICTURES // 64)
    for epoch in range(EPOCHS):
        for batch in torch.randperm(TRAINING_PICTURES).split(64):
            loss = nn.functional.cross_entropy(model(inputs[batch]), labels[batch])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
        print(f"epoch {epoch + 1}: loss {loss.item():.3f}")
    return model.eval()


def main():
    (DEMO / "pictures").mkdir(exist_ok=True)
    random, lines = np.random.default_rng(2), []
    for label, shape in enumerate(SHAPES):
        for index in range(SHIPPED_PER_CLASS):
            (DEMO / "pictures" / f"{shape}_{index}.jpg").write_bytes(draw(shape, random))
            lines.append(f"{shape}_{index}.jpg\t{label}\n")
    (DEMO / "val_map.txt").write_text("".join(lines))
    (DEMO / "classes.txt").write_text("".join(f"{shape}\n" for shape in SHAPES))
    torch.onnx.export(
        train(),
        (torch.zeros(1, 3, SIZE, SIZE),),
        DEMO / "shapes.onnx",
        input_names=["picture"],
        output_names=["scores"],
        dynamic_axes={"picture": {0: "batch"}, "scores": {0: "batch"}},
        opset_version=13,
        dynamo=False,
    )


if __name__ == "__main__":
    main()
