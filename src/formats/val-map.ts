export const mapFileName = (subset: string): string => `${subset}_map.txt`;

export const formatMapLine = (name: string, label: number | undefined): string =>
  label === undefined ? `${name}\n` : `${name}\t${label}\n`;
