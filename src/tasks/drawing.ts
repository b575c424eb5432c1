// A prediction beside its truth, as plain data that the report can draw without knowing the task.

interface Styled {
  side: 'predicted' | 'truth';
  label?: string;
  /** Nothing on the other side matches it. */
  wrong?: boolean;
}

/** Places on a picture are in the pixels of the source picture. */
export type Shape = Styled &
  (
    | { kind: 'box'; box: readonly [x: number, y: number, width: number, height: number] }
    /** Dots that are joined by lines. One point is a dot. */
    | { kind: 'path'; points: readonly (readonly [x: number, y: number])[] }
    /** A small RGB picture, three bytes per pixel, laid over the whole source picture. */
    | { kind: 'pixels'; width: number; height: number; data: Uint8Array }
    /** A moment of a signal, counted from the window's first sample. */
    | { kind: 'moment'; sample: number }
  );

/** A part of a text. One with a side is only in the prediction, or only in the truth. */
export interface TextPiece {
  text: string;
  side?: Styled['side'];
}

export interface Drawing {
  caption: string;
  /** Explains the shapes, once for all samples. */
  legend?: string;
  /** The source picture's. */
  size?: { width: number; height: number };
  /** Each is a copy of the sample with shapes on it. They are shown side by side. */
  panels?: Shape[][];
  /** RGB pictures, three bytes per pixel, that are shown after the source. */
  pictures?: { width: number; height: number; data: Uint8Array }[];
  /** The name of another sample, which is shown beside this one. */
  neighbour?: string;
  text?: TextPiece[];
}
