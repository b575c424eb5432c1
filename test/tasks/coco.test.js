import assert from 'node:assert/strict';
import { test } from 'node:test';
import { score } from '#dist/index.js';
import { dataError } from '#test/cli.js';
import { recorded } from '#test/oracle.js';
import { seeded } from '#test/random.js';
import { file } from '#test/scratch.js';
import { assertClose } from '#test/tasks.js';

/** Boxes lie on a coarse grid and scores have few levels, so that overlaps, areas and scores often tie. */
function randomCase(seed) {
  const random = seeded(seed);
  const list = (least, most, make) => Array.from({ length: random.integer(least, most) }, (_, i) => make(i));
  const side = () => random.pick([8, 16, 32, 32, 40, 64, 96, 96, 120]);
  const anyBox = () => [8 * random.integer(0, 4), 8 * random.integer(0, 4), side(), side()];
  const images = list(2, 8, (i) => ({
    id: ((i * 37 + seed) % 101) + 1,
    file_name: `${i}.jpg`,
    width: 200,
    height: 200,
  }));
  const categories = [2, 5, 11].map((id) => ({ id, name: `kind ${id}` }));
  const annotations = images
    .flatMap(({ id }, i) =>
      list(Number(i === 0), random.pick([1, 8]), (j) => {
        const bbox = anyBox();
        const iscrowd = Number(i + j > 0 && random.next() < 0.15);
        return {
          image_id: id,
          category_id: random.pick(categories).id,
          bbox,
          iscrowd,
          area: bbox[2] * bbox[3] * random.pick([1, 1, 0.6]),
        };
      }),
    )
    .map((annotation, i) => ({ ...annotation, id: i + 1 }));
  const scoreOf = () => random.integer(1, 6) / 8;
  const near = annotations.flatMap(({ image_id, category_id, bbox }) =>
    list(0, 3, () => ({
      image_id,
      category_id,
      bbox: bbox.map((value) => value + random.pick([0, 0, 0, 2, 4, 8])),
      score: scoreOf(),
    })),
  );
  const stray = (image, category) => ({
    image_id: image.id,
    category_id: category.id,
    bbox: anyBox(),
    score: scoreOf(),
  });
  const strays = list(1, 20, () => stray(random.pick(images), random.pick(categories)));
  const flood = list(0, seed % 5 === 0 ? 200 : 0, () => stray(images[0], categories[0]));
  return [{ images, categories, annotations }, [...strays, ...flood, ...near]];
}

const scoreCase = ([truth, detections]) =>
  score(file('detections.json', JSON.stringify(detections)), { labels: file('truth.json', JSON.stringify(truth)) });

test('all twelve figures equal those of pycocotools, with crowds, ties and empty pictures', async () => {
  const cases = Array.from({ length: 60 }, (_, i) => randomCase(i + 1));
  const expected = recorded('coco-figures', 'tasks.coco', cases);
  for (const [i, each] of cases.entries()) {
    const figures = Object.values((await scoreCase(each)).metrics);
    assert.equal(figures.length, 12);
    assertClose(figures, expected[i], 1e-12);
  }
});

test('results for other pictures are refused', async () => {
  const [truth, detections] = randomCase(1);
  const strangers = detections.map((each) => ({ ...each, image_id: 999 }));
  await assert.rejects(scoreCase([truth, strangers]), dataError(/no result for a sample.*image_id 999/));
});
