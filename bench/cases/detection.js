import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { countsText, fromPolygons } from '#dist/tasks/instances/runs.js';
import { blob } from '#test/coco.js';
import { seeded } from '#test/random.js';

const [PICTURES, CATEGORIES, DETECTIONS_PER_PICTURE] = [5000, 80, 50];

/** As many pictures, categories and objects as COCO's validation set, and about as many detections as YOLOX gives. */
function make(folder, { scale }, hasMasks = false) {
  const random = seeded(1);
  const anyBox = () => {
    const side = 8 + 300 * random.next() ** 2;
    return [random.integer(0, 400), random.integer(0, 300), side, side * (0.5 + random.next())];
  };
  const rounded = (box) => box.map((value) => Number(value.toFixed(2)));
  const anyCategory = () => 1 + Math.floor(CATEGORIES * random.next() ** 3);
  const [images, annotations, detections] = [[], [], []];
  for (let id = 1; id <= Math.ceil(PICTURES * scale); id++) {
    images.push({ id, file_name: `${id}.jpg`, width: 640, height: 480 });
    const objects = Array.from({ length: random.integer(0, 14) }, () => ({
      category_id: anyCategory(),
      bbox: rounded(anyBox()),
    }));
    for (const object of objects) {
      const area = object.bbox[2] * object.bbox[3];
      annotations.push({
        id: annotations.length + 1,
        image_id: id,
        ...object,
        area,
        iscrowd: Number(random.next() < 0.01),
      });
    }
    for (let i = 0; i < DETECTIONS_PER_PICTURE; i++) {
      const near = random.next() < 0.6 ? random.pick(objects) : undefined;
      const error = random.next();
      const bbox = near?.bbox.map((value) => value + (random.next() - 0.5) * error * near.bbox[2] * 0.6) ?? anyBox();
      const score = Number((random.next() * (near ? 1 - error : 0.3)).toFixed(5));
      detections.push({ image_id: id, category_id: near?.category_id ?? anyCategory(), bbox: rounded(bbox), score });
    }
  }
  const categories = Array.from({ length: CATEGORIES }, (_, i) => ({ id: i + 1, name: `kind ${i + 1}` }));
  // COCO's polygons have about two dozen corners.
  const outline = ([x, y, width, height]) => [blob(random, [x + width / 2, y + height / 2, (width + height) / 4], 24)];
  for (const annotation of hasMasks ? annotations : [])
    Object.assign(annotation, { segmentation: outline(annotation.bbox) });
  for (const each of hasMasks ? detections : []) {
    const counts = countsText(fromPolygons(outline(each.bbox), { width: 640, height: 480 }));
    Object.assign(each, { bbox: undefined, segmentation: { size: [480, 640], counts } });
  }
  writeFileSync(join(folder, 'instances.json'), JSON.stringify({ info: {}, images, annotations, categories }));
  writeFileSync(join(folder, 'detections.json'), JSON.stringify(detections));
}

const scoring = {
  samples: PICTURES,
  command: (input) => ['score', join(input, 'detections.json'), '--labels', join(input, 'instances.json'), '--json'],
  figures: ({ metrics }) => Object.values(metrics).slice(0, 12),
  tolerance: 1e-6,
  peers: [{ label: 'pycocotools', script: 'peers/coco.py', needs: 'pycocotools' }],
};

export const cases = [
  { ...scoring, name: 'coco-score', input: { name: 'detections', make } },
  { ...scoring, name: 'coco-masks', input: { name: 'masks', make: (folder, options) => make(folder, options, true) } },
];
