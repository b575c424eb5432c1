"""pycocotools' twelve figures: python coco.py <case> <input> <output> <processes>. Like `score`, it uses one core."""

import json
import sys

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

folder = sys.argv[2]
kind = "segm" if sys.argv[1] == "coco-masks" else "bbox"
truth = COCO(f"{folder}/instances.json")
evaluation = COCOeval(truth, truth.loadRes(f"{folder}/detections.json"), kind)
evaluation.evaluate()
evaluation.accumulate()
evaluation.summarize()
print(json.dumps(evaluation.stats.tolist()))
