"""The pivoting paper's way to a mask: a segmentation model proposes instances, and the point cloud picks one."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import cv2
import numpy as np

from pivotcore.specs.cell import Perception
from pivotcore.specs.errors import InputError
from pivotcore.trials.interfaces import Flags

SAM2_MODEL = "facebook/sam2.1-hiera-tiny"
IMAGENET_MEAN, IMAGENET_SPREAD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
LEAST_OVERLAP = 0.5  # intersection over union, between an instance and the cloud's candidates


class Segmenter(Protocol):
    def instances(self, colour: Any, hint: Flags) -> Sequence[Flags]:
        """Masks of the image's size. `hint` is where the cloud suggests to look."""


class Sam2:
    """Prompted with the box around the hint. Its processor is left out, as that needs a torchvision to match torch."""

    def __init__(self, spec: Perception) -> None:
        try:
            from transformers import Sam2Model
        except ImportError as error:
            raise InputError(f"perception.segmenter: sam2 needs `pip install 'pivotlab[sam]'` ({error})") from None
        name = spec.model or SAM2_MODEL
        try:
            self._model: Any = Sam2Model.from_pretrained(name, use_safetensors=True)
        except (OSError, ValueError) as error:
            raise InputError(f"perception.model: {name} cannot be loaded: {error}") from None
        self._model.to(spec.device)

    def instances(self, colour: Any, hint: Flags) -> Sequence[Flags]:
        import torch

        side_px, size_px = self._model.config.prompt_encoder_config.image_size, hint.shape[::-1]
        image = (cv2.resize(colour, (side_px, side_px)) / 255 - IMAGENET_MEAN) / IMAGENET_SPREAD
        left, top, width, height = cv2.boundingRect(hint.view(np.uint8))
        box_px = np.array([(left, top), (left + width, top + height)]) * side_px / size_px
        inputs = {"pixel_values": image.transpose(2, 0, 1)[None], "input_boxes": box_px.reshape(1, 1, 4)}
        like_model = {"dtype": self._model.dtype, "device": self._model.device}
        with torch.inference_mode():
            scores = self._model(**{name: torch.tensor(values, **like_model) for name, values in inputs.items()})
        return [cv2.resize(each, size_px) > 0 for each in scores.pred_masks[0, 0].float().cpu().numpy()]


class FastSam:
    def __init__(self, spec: Perception) -> None:
        if not Path(str(spec.model)).is_file():  # ultralytics would download one
            raise InputError(f"perception.model: {spec.model} is not a file")
        os.environ["YOLO_OFFLINE"] = "true"  # or it reports its use to its makers
        try:
            from ultralytics import FastSAM
        except ImportError:
            raise InputError("perception.segmenter: fastsam needs `pip install ultralytics`, which is AGPL") from None
        self._model, self._device = FastSAM(spec.model), spec.device

    def instances(self, colour: Any, hint: Flags) -> Sequence[Flags]:
        image = cv2.cvtColor(colour, cv2.COLOR_RGB2BGR)
        (result,) = self._model.predict(image, device=self._device, retina_masks=True, conf=0.4, iou=0.9, verbose=False)
        return [] if result.masks is None else list(result.masks.data.cpu().numpy() > 0)


def load_segmenter(spec: Perception) -> Segmenter | None:
    return None if spec.segmenter == "depth" else Sam2(spec) if spec.segmenter == "sam2" else FastSam(spec)


def pick_instance(instances: Sequence[Flags], candidates: Flags, known: Flags) -> Flags | None:
    """Pixels without depth speak neither for an instance nor against it."""
    overlaps = [
        (instance & candidates).sum() / max(1, ((instance & known) | candidates).sum()) for instance in instances
    ]
    return instances[int(np.argmax(overlaps))] if overlaps and max(overlaps) >= LEAST_OVERLAP else None
