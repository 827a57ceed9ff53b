"""Seeded crops of the photographs that ship with scikit-image and scikit-learn.

None is stored here. scikit-image's: the astronaut (NASA) and the rocket (SpaceX) are in the public
domain; Chelsea the cat (Stefan van der Walt), the coffee (Rachel Michetti), the camera (Lav
Varshney) and the grass (linolafett) are CC0; the coins are from the Brooklyn Museum's collection,
and the motorcycle from the Middlebury 2014 stereo benchmark (Scharstein et al.). scikit-learn's:
China (danielbuechele) and the flower (vultilion) are CC BY 2.0.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from wick import workspace

_PACKAGES = ("scikit-image==0.26.0", "scikit-learn==1.9.1")

FOR_CALIBRATION = ("astronaut.png", "motorcycle_left.png", "flower.jpg", "grass.png")
FOR_TESTING = ("chelsea.png", "coffee.png", "rocket.jpg", "china.jpg", "camera.png", "coins.png")


def _install(folder):
    uv = [Path(sys.base_prefix, "bin/uv"), "--quiet", "--cache-dir", workspace.cache() / "uv"]
    options = ["--python", sys.executable, "--no-deps", "--target", folder]
    subprocess.run([*uv, "pip", "install", *options, *_PACKAGES], check=True)


def crops(names, count):
    """Squares of half to all of the shorter side, as an ImageNet classifier takes them."""
    folder = workspace.cached(f"photographs/{'-'.join(_PACKAGES)}", _install)
    pictures = [Image.open(next(folder.rglob(name))).convert("RGB") for name in names]
    random = np.random.default_rng(0)
    mean, deviation = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
    for index in range(count):
        picture = pictures[index % len(pictures)]
        side = int(min(picture.size) * random.uniform(0.5, 1))
        x, y = (random.integers(size - side + 1) for size in picture.size)
        crop = picture.crop((x, y, x + side, y + side)).resize((224, 224), Image.BICUBIC)
        pixels = (torch.from_numpy(np.array(crop)) / 255 - mean) / deviation
        yield pixels.permute(2, 0, 1)[None]
