// Encodes known boxes as a detector would give them. It restates each family's published rules, and uses nothing of the decoder.
import { evaluate } from '#dist/evaluate/evaluate.js';
import { Scoring } from '#dist/tasks/scoring.js';
import { readSettings } from '#dist/tasks/settings.js';
import { picture } from './tasks.js';

export const SIDE = 128;
export const YOLOV5_ANCHORS = [10, 13, 16, 30, 33, 23, 30, 61, 62, 45, 59, 119, 116, 90, 156, 198, 373, 326];

const logit = (share) => Math.log(share / (1 - share));
const sigmoid = (value) => 1 / (1 + Math.exp(-value));

/** One object in each half of the picture. */
export const objectsOf = (random, classes) =>
  [0, 1].map((half) => ({
    label: random.integer(0, classes - 1),
    box: [half * 64 + random.integer(2, 14), random.integer(4, 60), random.integer(24, 46), random.integer(30, 60)],
  }));

/** Logits whose softmax has its mean at `distance`. */
function binsFor(distance, bins) {
  const low = Math.floor(distance);
  const shares = { [low]: 1 - (distance - low), [low + 1]: distance - low };
  return Array.from({ length: bins }, (_, bin) => 6 + Math.log(shares[bin] || 1e-7));
}

function boxValues({ box: coding, bins, yFirst, fractions, areActivated, offset = 0.5 }, [x, y, width, height], place) {
  const { stride, column, line, anchor } = place;
  const centre = [x + width / 2, y + height / 2];
  const inCell = [centre[0] / stride - column, centre[1] / stride - line];
  const [pointX, pointY] = [column + offset, line + offset];
  const distances = [
    pointX - x / stride,
    pointY - y / stride,
    (x + width) / stride - pointX,
    (y + height) / stride - pointY,
  ];
  const squashed = areActivated ? (share) => share : logit;
  const unit = (value) => (fractions ? value / SIDE : value);
  const codings = {
    corners: () => (yFirst ? [y, x, y + height, x + width] : [x, y, x + width, y + height]).map(unit),
    centre: () => [...centre, width, height].map(unit),
    distances: () => distances,
    bins: () => distances.flatMap((distance) => binsFor(distance, bins)),
    cell: () => [...inCell, Math.log(width / stride), Math.log(height / stride)],
    yolov5: () =>
      [...inCell.map((at) => (at + 0.5) / 2), Math.sqrt(width / anchor[0]) / 2, Math.sqrt(height / anchor[1]) / 2].map(
        squashed,
      ),
    yolov3: () => [
      ...inCell.map((at) => squashed(Math.min(Math.max(at, 0.001), 0.999))),
      Math.log(width / anchor[0]),
      Math.log(height / anchor[1]),
    ],
  };
  return codings[coding]();
}

/** A layout as some export has it. */
export function randomLayout(random) {
  const box = random.pick(['corners', 'centre', 'distances', 'bins', 'cell', 'yolov5', 'yolov3']);
  const isAnchored = box.startsWith('yolo');
  const isDecoded = box === 'corners' || box === 'centre';
  const either = () => random.next() < 0.5;
  return {
    box,
    classes: random.integer(2, 7),
    bins: box === 'bins' ? random.pick([8, 16]) : undefined,
    offset: random.pick([0, 0.5]),
    yFirst: box === 'corners' && either(),
    fractions: isDecoded && either(),
    anchors: isAnchored ? YOLOV5_ANCHORS : undefined,
    hasObjectness: isAnchored || box === 'cell',
    areActivated: isDecoded || either(),
    areFieldsApart: !isAnchored && either(),
    areGridsJoined: isDecoded || (!isAnchored && either()),
    channelsFirst: either(),
    isReversed: either(),
  };
}

/** Object `i` is given by grid `i`, and by its middle anchor. */
export function encode(layout, objects) {
  const { classes, anchors, hasObjectness, areActivated, areFieldsApart, areGridsJoined, channelsFirst } = layout;
  const perCell = anchors ? 3 : 1;
  const score = (value) => (areActivated ? sigmoid(value) : value);
  const grids = [8, 16, 32].map((stride, level) => {
    const across = SIDE / stride;
    const cells = Array.from({ length: across * across }, (_, cell) =>
      Array.from({ length: perCell }, (_, a) => {
        const place = { stride, column: cell % across, line: Math.floor(cell / across) };
        place.anchor = anchors?.slice(2 * (3 * level + a));
        const [x, y, width, height] = objects[level]?.box ?? [];
        const isOwn =
          a === perCell >> 1 &&
          place.column === Math.floor((x + width / 2) / stride) &&
          place.line === Math.floor((y + height / 2) / stride);
        const idle = [place.column * stride, place.line * stride, stride, stride];
        return [
          boxValues(layout, isOwn ? objects[level].box : idle, place),
          ...(hasObjectness ? [[score(isOwn ? 4 : -12)]] : []),
          Array.from({ length: classes }, (_, k) => score(isOwn && k === objects[level].label ? 3 : -12)),
        ];
      }),
    );
    return { shape: [across, across], cells };
  });
  const cells = grids.flatMap((grid) => grid.cells);
  const sheets = areGridsJoined ? [{ shape: [cells.length], cells }] : grids;
  const outputs = sheets.flatMap((sheet) => {
    const parts = areFieldsApart ? [...sheet.cells[0][0].keys()] : [undefined];
    return parts.map((part) => {
      const rows = sheet.cells.map((cell) => (part === undefined ? cell.flat(2) : cell[0][part]));
      const width = rows[0].length;
      if (!channelsFirst) return { shape: [...sheet.shape, width], values: rows.flat() };
      return { shape: [width, ...sheet.shape], values: rows[0].flatMap((_, k) => rows.map((row) => row[k])) };
    });
  });
  return layout.isReversed ? outputs.reverse() : outputs;
}

export const sampleWith = (objects, name = 'a.jpg') =>
  picture(objects && { kind: 'boxes', boxes: objects }, [SIDE, SIDE], [SIDE, SIDE], name);

/** Scores pairs of a sample and its outputs as `verify` does, so that the labels choose the head. */
export async function verified(pairs, { set, stated, ...options } = {}) {
  const scoring = new Scoring({ ...options, settings: readSettings(set, stated) });
  const results = pairs.map(([sample, outputs]) => ({
    sample,
    raw: new Map(
      outputs.map(({ name, shape, values, dtype = 'float32' }, i) => [
        name ?? `output${i}`,
        { dtype, shape, data: (dtype === 'int32' ? Int32Array : Float32Array).from(values) },
      ]),
    ),
  }));
  const judgements = [];
  for await (const [{ judgement }] of evaluate([{ source: { results: results.values() }, scoring }]))
    judgements.push(judgement);
  return { ...scoring.finish(), judgements };
}
