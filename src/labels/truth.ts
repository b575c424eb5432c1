/** An object in a picture. The box is x, y, width and height, in the source picture's pixels. */
export interface TrueBox {
  /** An index into the labels' classes. */
  label: number;
  box: [x: number, y: number, width: number, height: number];
  /** COCO ranks an object's size by its mask's area. By default it is the box's area. */
  area?: number;
  /** A crowd, or one of VOC's difficult objects: finding it is neither right nor wrong. */
  ignore?: 'crowd' | 'difficult';
}

/** Something that happens in a recording, such as a seismic arrival. It has a sample number, a time, or both. */
export interface TrueEvent {
  name: string;
  /** Counted from the source's first sample, at the source's own rate. */
  sample?: number;
  /** In microseconds since 1970, UTC. */
  time?: number;
}

/** What a model should say about a sample. It is plain data, so a dataset can store it. */
export type Truth =
  | { kind: 'class'; label: number }
  | { kind: 'values'; values: number[] }
  | { kind: 'boxes'; boxes: TrueBox[]; imageId?: number | string; width?: number; height?: number }
  | { kind: 'mask'; path: string }
  | { kind: 'events'; events: TrueEvent[] };
