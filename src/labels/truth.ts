/** An object in a picture. The box is x, y, width and height, in the source picture's pixels. */
export interface TrueBox {
  /** An index into the labels' classes. */
  label: number;
  box: [x: number, y: number, width: number, height: number];
  /** COCO ranks an object's size by its mask's area. By default it is the box's area. */
  area?: number;
  /** A crowd, or one of VOC's difficult objects: finding it is neither right nor wrong. */
  ignore?: 'crowd' | 'difficult';
  /** Polygons of x, y, x, y and so on, or COCO's run-length encoding. They stay in the labels' own units. */
  mask?: number[][] | { size: number[]; counts: number[] | string };
  /** For each joint x, y and a flag that is 0 where it is not marked. They too stay in the labels' own units. */
  keypoints?: number[];
}

/** Something that happens in a recording, such as a seismic arrival. It has a sample number, a time, or both. */
export interface TrueEvent {
  name: string;
  /** Counted from the source's first sample, at the source's own rate. */
  sample?: number;
  /** The rate at which `sample` counts, where the labels state one of their own. */
  sampleRate?: number;
  /** In microseconds since 1970, UTC. */
  time?: number;
  /** How long it lasts, in seconds. */
  duration?: number;
  /** It lasts until the next event that does so too, as a heart's rhythm does. */
  untilNext?: true;
}

export interface TrueBoxes {
  kind: 'boxes';
  /** COCO's are read from their file whenever they are asked for. */
  boxes: TrueBox[];
  imageId?: number | string;
  /** The picture's size, where the labels state it. */
  width?: number;
  height?: number;
  /** The boxes are fractions of the picture's size, as YOLO writes them. `inPixels` converts them. */
  fractions?: true;
  /** The boxes lie on the upright picture, even where the size is that of one stored on its side. */
  upright?: true;
  /** The labels give their objects masks, or so many joints. A picture without objects could not tell. */
  masks?: true;
  joints?: number;
}

export interface TrueMask {
  kind: 'mask';
  path: string;
  /** The file's bytes in base64. A dataset keeps them, so that it can be verified on another machine. */
  file?: string;
  /** The class of each colour, such as 128,64,128, where a table states them. */
  colours?: Record<string, number>;
  /** The class of each grey level, where that is not the level itself. */
  levels?: number[];
}

/**
 * What a model should say about a sample. It is plain data, so a dataset can store it. All of a recording's events
 * are given with its first sample. They are `annotations` where their names are classes, such as kinds of heartbeat.
 */
export type Truth =
  | { kind: 'class'; label: number }
  | { kind: 'values'; values: number[] }
  /** All the classes that a sample has, which may be none. */
  | { kind: 'tags'; labels: number[] }
  | { kind: 'text'; text: string }
  /** The picture that the model should make. */
  | { kind: 'picture'; path: string }
  | TrueBoxes
  | TrueMask
  | { kind: 'events'; events: TrueEvent[]; annotations?: true };

export const classOf = (truth: Truth | undefined): number | undefined =>
  truth?.kind === 'class' ? truth.label : undefined;

/** Text that differs wherever two truths do, for digests. */
export const truthKey = (truth: Truth | undefined): string => String(classOf(truth) ?? JSON.stringify(truth));

/** Whether boxes pass their picture's stated size, and fit it once it is turned. Label Studio exports such labels. */
export function fitsOnlyTurned({ boxes, width, height }: Pick<TrueBoxes, 'boxes' | 'width' | 'height'>): boolean {
  if (!width || !height) return false;
  // Boxes that are drawn by hand often pass the edge a little.
  const fits = (across: number, down: number) =>
    boxes.every(({ box: [x, y, w, h] }) => x + w <= across * 1.05 && y + h <= down * 1.05);
  return !fits(width, height) && fits(height, width);
}

/** Whether the boxes are known to lie on the upright picture. YOLO's do, since its tools apply the EXIF orientation. */
export const isUpright = (truth: TrueBoxes): boolean =>
  Boolean(truth.fractions ?? truth.upright) || fitsOnlyTurned(truth);

/** The boxes in the pixels of a picture of this size. */
export function inPixels(truth: TrueBoxes, width: number, height: number): TrueBoxes {
  const { fractions, ...rest } = truth;
  if (!fractions) return truth;
  const boxes = truth.boxes.map(
    ({ box: [x, y, w, h], ...object }): TrueBox => ({ ...object, box: [x * width, y * height, w * width, h * height] }),
  );
  return { ...rest, boxes };
}
