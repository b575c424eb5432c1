// How a Python module reads a file, and how it cuts what it has read into samples.
import { itemAt } from '../../lists.js';
import type { PlannedStep } from '../../pipeline/plan/plan.js';
import { UnstatedStageError } from '../../pipeline/plan/value-steps.js';
import { labelPlaceOf } from '../../stages/read/label-places.js';
import { SAMPLE } from '../../stages/read/stack-axes.js';
import type { ExportedRecipe } from '../form.js';
import { literal, numpyType } from './source.js';

const ARRAY_FILES = ['.npy', '.npz'];
const SOUND_FILES = ['.wav', '.wave', '.flac', '.ogg', '.oga', '.opus', '.mp3'];

export interface PythonReader {
  /** The lines that give `x` from `path`. */
  lines: string[];
  /** An expression for the one sample in `x`, or for the list of its samples. */
  cut: { one: string } | { many: string; setUp?: string[] };
}

function picture({ options }: PlannedStep): PythonReader {
  const { like, upright = like === 'opencv', depth, palette } = options;
  const cut = { one: 'x' };
  // Pillow cuts 16-bit colour to 8 bits.
  if ((like === 'opencv' && palette !== 'indices') || depth === 16) {
    const flags = ['COLOR', ...(depth === 16 ? ['ANYDEPTH'] : []), ...(upright ? [] : ['IGNORE_ORIENTATION'])];
    const lines = [
      `x = cv2.imdecode(np.fromfile(path, np.uint8), ${flags.map((flag) => `cv2.IMREAD_${flag}`).join(' | ')})`,
      'if x is None:',
      '    raise ValueError(f"OpenCV cannot decode {path}")',
      `x = cv2.cvtColor(x, cv2.COLOR_BGR2RGB)${depth === 16 ? '.astype(np.uint16)' : ''}`,
    ];
    return { lines, cut };
  }
  const colours = 'np.asarray(picture.convert("RGB"))';
  const lines = [
    `picture = ${upright ? 'ImageOps.exif_transpose(Image.open(path))' : 'Image.open(path)'}`,
    `x = ${palette === 'indices' ? `np.dstack([np.asarray(picture)] * 3) if picture.mode == "P" else ${colours}` : colours}`,
  ];
  return { lines, cut };
}

function checkFiles(stage: string, extensions: readonly string[], known: readonly string[], library: string): void {
  const other = extensions.find((extension) => !known.includes(extension));
  if (other !== undefined)
    throw new UnstatedStageError(
      stage,
      `the module reads ${known.join(', ')} with ${library}, and the sources are ${other || 'other'} files.`,
    );
}

interface ArrayOptions {
  key?: string;
  labels?: string;
  axes?: string[];
  shape?: number[];
  sampleShape?: number[];
}

function arrayChoice({ key }: ArrayOptions, labelKey: string | undefined): string[] {
  if (key !== undefined && !key.includes('*')) return [`x = x[${literal(key)}]`];
  if (key !== undefined) return [`(x,) = (x[name] for name in fnmatch.filter(x, ${literal(key)}))`];
  const others = labelKey === undefined ? '' : `name != ${literal(labelKey)} and `;
  return [
    `names = [name for name in x if ${others}x[name].dtype.kind in "biuf" and x[name].size > 1]`,
    '(name,) = ["data"] if "data" in names else names',
    'x = x[name]',
  ];
}

function array({ stage, options, spec }: PlannedStep, { extensions }: ExportedRecipe): PythonReader {
  const given: ArrayOptions = options;
  checkFiles(stage, extensions, ARRAY_FILES, 'numpy');
  const place = labelPlaceOf(given.labels);
  const isKeyed = extensions.includes('.npz');
  const areColumns = place && (place.kind === 'column' || (!place.kind && !isKeyed));
  const lines = ['x = np.load(path)'];
  if (isKeyed)
    lines.push(
      'if not isinstance(x, np.ndarray):',
      ...arrayChoice(given, areColumns ? undefined : place?.name).map((line) => `    ${line}`),
    );
  if (areColumns) lines.push(`x = np.delete(x, ${literal(place.name.split(',').map(Number))}, 1)`);
  const at = given.axes?.indexOf(SAMPLE) ?? -1;
  if (at > 0) lines.push(`x = np.moveaxis(x, ${at}, 0)`);
  if (given.sampleShape) lines.push(`x = x.reshape(${literal(at < 0 ? spec.shape : [-1, ...spec.shape])})`);
  lines.push(`x = x.astype(${numpyType(spec.dtype)})`);
  return { lines, cut: at < 0 ? { one: 'x' } : { many: 'x' } };
}

interface WindowOptions {
  mode: string;
  length?: number;
  stride?: number;
  lead?: number;
  tail: string;
}

function windows({ mode, length, stride = length, lead, tail }: WindowOptions): PythonReader['cut'] {
  if (mode === 'events') throw new UnstatedStageError('window', 'its windows lie where the labels say.');
  if (mode === 'clip') return { one: length ? `x[:, :${length}]` : 'x' };
  const tails: Record<string, string[]> = {
    pad: [
      `if not starts or x.shape[1] > starts[-1] + ${Math.max(Number(length), Number(stride))}:`,
      `    starts.append(len(starts) * ${stride})`,
    ],
    'pad-short': ['starts = starts or [0]'],
    end: [`if starts and x.shape[1] > starts[-1] + ${length}:`, `    starts.append(x.shape[1] - ${length})`],
  };
  const leading = lead ? [`x = np.pad(x, [(0, 0), (${lead}, 0)])`] : [];
  const setUp = [...leading, `starts = list(range(0, x.shape[1] - ${length} + 1, ${stride}))`, ...(tails[tail] ?? [])];
  return { many: `(x[:, start : start + ${length}] for start in starts)`, setUp };
}

function sound({ stage, options, spec }: PlannedStep, { steps, extensions }: ExportedRecipe): PythonReader {
  const formats = (options.formats as string[] | undefined)?.map((name) => `.${name}`) ?? [];
  checkFiles(stage, extensions.length > 0 ? extensions : formats, SOUND_FILES, 'soundfile');
  const lines = ['x, rate = soundfile.read(path, always_2d=True)', 'x = x.T'];
  if (options.pcm === 'raw')
    lines.push(
      'bits = soundfile.info(path).subtype.removeprefix("PCM_").lstrip("SU")',
      'x = x * 2 ** (int(bits) - 1) if bits.isdigit() else x',
    );
  const isResampled = steps.some((step) => step.stage === 'resample' && step.options.rate);
  if (spec.sampleRate && !isResampled)
    lines.push(
      `if rate != ${spec.sampleRate}:`,
      `    raise ValueError(f"{path} is at {rate} Hz, and the recipe is for ${spec.sampleRate} Hz")`,
    );
  const window = itemAt(
    steps.filter((step) => !step.spec.continuous),
    0,
  );
  return { lines, cut: windows(window.options as unknown as WindowOptions) };
}

export const readers: Record<string, (step: PlannedStep, recipe: ExportedRecipe) => PythonReader> = {
  'decode-image': picture,
  'read-array': array,
  'read-signal': sound,
};
