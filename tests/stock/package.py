"""Compiles the test models with stock AOTInductor: python -m tests.stock.package FOLDER

Each gets a folder with the package's files, and an input with PyTorch's output for it.
"""

import sys
import zipfile
from pathlib import Path

import torch
from torch import nn
from torch._inductor import aoti_compile_and_package


def cnn():
    layers = [nn.Conv2d(3, 16, 3, padding=1), nn.BatchNorm2d(16), nn.SiLU(), nn.MaxPool2d(2)]
    layers += [nn.Conv2d(16, 16, 3, groups=16), nn.ReLU(), nn.Conv2d(16, 24, 1, stride=2)]
    layers += [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(24, 10), nn.Softmax(1)]
    return nn.Sequential(*layers), torch.randn(2, 3, 20, 20)


def transformer():
    layer = nn.TransformerEncoderLayer(32, 4, 64, activation="gelu", batch_first=True)
    return nn.Sequential(layer, nn.Linear(32, 10)), torch.randn(2, 19, 32)


MODELS = {"cnn": cnn, "transformer": transformer}


def write(name, folder):
    torch.manual_seed(0)
    model, example = MODELS[name]()
    model.eval()
    folder.mkdir()
    package = aoti_compile_and_package(
        torch.export.export(model, (example,)),
        package_path=str(folder / "model.pt2"),
        inductor_configs={
            "aot_inductor.package_cpp_only": True,
            # Inductor's command for them fails with conda's clang. The sources are the same.
            "aot_inductor.precompile_headers": False,
        },
    )
    with zipfile.ZipFile(package) as archive:
        for member in map(Path, archive.namelist()):
            if "aotinductor" in member.parts:
                (folder / member.name).write_bytes(archive.read(str(member)))
    fresh = torch.randn_like(example)
    torch.save({"input": fresh, "output": model(fresh)}, folder / "expected.pt")


if __name__ == "__main__":
    torch.backends.mkldnn.enabled = False
    with torch.no_grad():
        for each in MODELS:
            write(each, Path(sys.argv[1], each))
