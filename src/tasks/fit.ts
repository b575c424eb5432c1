export const FITS = [
  'stretched',
  'letterboxed at the top left',
  'letterboxed in the centre',
  'cropped in the centre',
] as const;

/** How a family of models usually gets its pictures. */
export type Fit = (typeof FITS)[number];
