// The picture stages in Python, on OpenCV, Pillow and torch.
import type { AippFields } from '../../formats/aipp/fields.js';
import { aippOf } from '../../formats/aipp/settings.js';
import { IMAGE_AXES } from '../../kernels/raster.js';
import { UnstatedStageError } from '../../pipeline/plan/value-steps.js';
import { type ColourOrder, sourceEncodingOf } from '../../stages/picture/aipp/encoding.js';
import { arranged, assigned, literal, type StageWriter, type Writing, writer } from './source.js';

type Pair = [height: number, width: number];
type Rounding = 'floor' | 'half-even' | 'ceil';
type Align = 'center' | 'top-left';

interface Resampling {
  method: string;
  pillow?: number;
}

const WINDOW = `def window(x, top, left, height, width):
    if min(top, left) < 0 or top + height > x.shape[0] or left + width > x.shape[1]:
        raise ValueError(f"a crop of {width}x{height} does not fit in {x.shape[1]}x{x.shape[0]}")
    return x[top : top + height, left : left + width]`;

const CENTER_CROP = `def center_crop(x, height, width, rounding):
    return window(x, rounding((x.shape[0] - height) / 2), rounding((x.shape[1] - width) / 2), height, width)`;

const PAD = `def pad(x, top, left, height, width, fill):
    canvas = np.full((height, width, x.shape[2]), fill, x.dtype)
    canvas[top : top + x.shape[0], left : left + x.shape[1]] = x
    return canvas`;

const STRETCH = `def stretch(x, axis, places):
    """Linear interpolation along one axis, in float32."""
    places = np.clip(places, 0, x.shape[axis] - 1)
    first = places.astype(int)
    weight = (places - np.floor(places)).reshape([-1 if each == axis else 1 for each in range(x.ndim)])
    return x.take(first, axis) * (1 - weight) + x.take(first + 1, axis, mode="clip") * weight`;

const PLACES = {
  torch: `def places(before, after):
    """Where torch's bilinear interpolate reads, without align_corners."""
    return np.float32(before / after) * (np.arange(after, dtype=np.float32) + 0.5) - 0.5`,
  opencv: `def opencv_places(before, after):
    """Where cv2.resize reads."""
    return ((np.arange(after) + 0.5) * (1 / (after / before)) - 0.5).astype(np.float32)`,
};

const MIX = `def mix(x, red, green, blue, bias):
    x = x.astype(np.float32)
    total = x[..., 0] * np.float32(red) + x[..., 1] * np.float32(green) + x[..., 2] * np.float32(blue)
    return np.clip(np.rint(total + np.float32(bias)), 0, 255).astype(np.uint8)`;

const ROUNDINGS: Record<Rounding, string> = { floor: 'math.floor', 'half-even': 'round', ceil: 'math.ceil' };

function resizingCall(library: string, filter: string, ofPlane: boolean, isDeep: boolean): string[] {
  const name = filter.toUpperCase();
  const byOpenCv = `cv2.resize(x, (width, height), interpolation=cv2.INTER_${name})`;
  if (library === 'opencv' && (isDeep || filter === 'cubic')) {
    const why = "# Intel's IPP gives other bytes than OpenCV's own code.";
    return [
      why,
      'used = cv2.ipp.useIPP()',
      'cv2.ipp.setUseIPP(False)',
      `x = ${byOpenCv}`,
      'cv2.ipp.setUseIPP(used)',
      'return x',
    ];
  }
  if (library === 'opencv') return [`return ${byOpenCv}`];
  if (library === 'pillow') return [`return np.asarray(Image.fromarray(x).resize((width, height), Image.${name}))`];
  return [
    `planes = torch.tensor(np.ascontiguousarray(x))${ofPlane ? '[None]' : '.permute(2, 0, 1).contiguous()'}`,
    `planes = v2.functional.resize(planes, [height, width], v2.InterpolationMode.${name}, antialias=True)`,
    `return planes${ofPlane ? '[0]' : '.permute(1, 2, 0)'}.numpy()`,
  ];
}

/** Defines a function of `x`, a height and a width, and gives its name. Grey and 16-bit pictures go a plane at a time. */
function resizer({ method, pillow }: Resampling, { input, define }: Writing): string {
  const [library = '', filter = ''] = method.split('-');
  const isDeep = input.dtype !== 'uint8';
  const byPlanes = isDeep || input.shape[2] !== 3;
  const name = `${library}_${filter}`;
  const version = library === 'pillow' && pillow === 13 ? ['"""Gives the dataset\'s bytes from Pillow 13 on."""'] : [];
  const head = `def ${name}${byPlanes ? '_plane' : ''}(x, height, width):`;
  define([head, ...version, ...resizingCall(library, filter, byPlanes, isDeep)].join('\n    '));
  if (!byPlanes) return name;
  define(`def ${name}_planes(x, height, width):
    return np.dstack([${name}_plane(x[:, :, c].copy(), height, width) for c in range(x.shape[2])])`);
  return `${name}_planes`;
}

function cropping(size: string, rounding: Rounding, align: Align, { define }: Writing): string {
  define(WINDOW);
  if (align === 'top-left') return `x = window(x, 0, 0, ${size})`;
  define(CENTER_CROP);
  return `x = center_crop(x, ${size}, ${ROUNDINGS[rounding]})`;
}

function padding(
  [height, width]: readonly (string | number)[],
  align: Align,
  fill: number[],
  { define }: Writing,
): string {
  define(PAD);
  const corner = align === 'center' ? `(${height} - x.shape[0]) // 2, (${width} - x.shape[1]) // 2` : '0, 0';
  return `x = pad(x, ${corner}, ${height}, ${width}, ${literal(fill.length === 1 ? fill[0] : fill)})`;
}

const SIDES = 'height, width = x.shape[:2]';

interface ResizeOptions extends Resampling {
  size?: Pair;
  shortSide?: number;
  longSide?: number;
  maxSide?: number;
  sizing?: 'truncate' | 'nearest' | 'detr';
}

/** The lines that turn `short` and `long` into their new lengths. */
function newSides({ shortSide, longSide, maxSide, sizing }: ResizeOptions): string[] {
  const whole = (length: string) => `int(${length}${sizing === 'nearest' ? ' + 0.5' : ''})`;
  if (!shortSide) return [`short, long = max(${whole(`${longSide} * short / long`)}, 1), ${longSide}`];
  const usual = `short, long = ${shortSide}, ${whole(`${shortSide} * long / short`)}`;
  if (!maxSide) return [usual];
  if (sizing !== 'detr')
    return [
      usual,
      `if long > ${maxSide}:`,
      `    short, long = max(${whole(`${maxSide} * short / long`)}, 1), ${maxSide}`,
    ];
  return [
    `if long / short * ${shortSide} > ${maxSide}:`,
    `    exact = ${maxSide} * short / long`,
    '    short, long = max(round(exact), 1), long if round(exact) == short else int(exact * long / short)',
    'else:',
    `    ${usual}`,
  ];
}

const resize = writer<ResizeOptions>((options, writing) => {
  const call = resizer(options, writing);
  if (options.size) return `x = ${call}(x, ${options.size.join(', ')})`;
  return [
    'short, long = sorted(x.shape[:2])',
    ...newSides(options),
    `x = ${call}(x, long, short) if x.shape[0] > x.shape[1] else ${call}(x, short, long)`,
  ];
});

interface FitOptions extends Resampling {
  size: Pair;
  mode: string;
  align: Align;
  cropRatio: number;
  cropFirst?: boolean;
  rounding: Rounding;
  sizing?: 'truncate' | 'nearest';
  fill: number[];
}

const fit = writer<FitOptions>((options, writing) => {
  const { size, mode, align, cropRatio, rounding, sizing = align === 'center' ? 'nearest' : 'truncate' } = options;
  if (mode === 'keep') return [];
  const call = resizer(options, writing);
  const stretched = `x = ${call}(x, ${size.join(', ')})`;
  if (mode === 'stretch') return stretched;
  if (mode === 'letterbox') {
    const whole = sizing === 'nearest' ? 'round' : 'int';
    return [
      SIDES,
      `scale = min(${size[0]} / height, ${size[1]} / width)`,
      `x = ${call}(x, max(${whole}(height * scale), 1), max(${whole}(width * scale), 1))`,
      padding(size, align, options.fill, writing),
    ];
  }
  if (mode === 'line' || mode === 'height') {
    const width = `math.ceil(${size[0]} * x.shape[1] / x.shape[0])`;
    return [
      `x = ${call}(x, ${size[0]}, ${mode === 'line' ? `min(${width}, ${size[1]})` : width})`,
      padding([size[0], `max(x.shape[1], ${size[1]})`], 'top-left', options.fill, writing),
    ];
  }
  if (mode !== 'crop') throw new UnstatedStageError('fit', `its mode ${mode} has no Python form.`);
  if (options.cropFirst) {
    const [high, wide] = size;
    return [
      SIDES,
      `sides = (width * ${high} / ${wide}, width) if height * ${wide} > width * ${high} else (height, height * ${wide} / ${high})`,
      cropping(`*(max(int(side * ${cropRatio} + 1e-9), 1) for side in sides)`, rounding, align, writing),
      stretched,
    ];
  }
  const [high, wide] = size.map((length) => Math.floor(length / cropRatio + 1e-9));
  return [
    SIDES,
    `if height * ${wide} > width * ${high}:`,
    `    x = ${call}(x, int(${wide} * height / width), ${wide})`,
    'else:',
    `    x = ${call}(x, ${high}, int(${high} * width / height))`,
    cropping(size.join(', '), rounding, align, writing),
  ];
});

const centerCrop = writer<{ size?: Pair; square?: number; fraction?: number; rounding: Rounding }>(
  ({ size, square, fraction, rounding }, writing) => {
    const crop = (sides: string) => cropping(sides, rounding, 'center', writing);
    if (size) return crop(size.join(', '));
    if (square) return [`side = max(int(min(x.shape[:2]) * ${square}), 1)`, crop('side, side')];
    return [
      `height, width = (side - 2 * int((side - side * ${fraction}) / 2) for side in x.shape[:2])`,
      crop('height, width'),
    ];
  },
);

const crop = writer<{ size: Pair; left: number; top: number }>(({ size, left, top }, { define }) => {
  define(WINDOW);
  return `x = window(x, ${top}, ${left}, ${size.join(', ')})`;
});

const pad = writer<{ size?: Pair; multiple?: number; margins?: number[]; align: Align; fill: number[] }>(
  ({ size, multiple, margins, align, fill }, writing) => {
    if (size) return padding(size, align, fill, writing);
    if (!margins) {
      const sides = `height, width = (math.ceil(side / ${multiple}) * ${multiple} for side in x.shape[:2])`;
      return [sides, padding(['height', 'width'], align, fill, writing)];
    }
    const [left = 0, top = 0, right = 0, bottom = 0] = margins;
    writing.define(PAD);
    return `x = pad(x, ${top}, ${left}, x.shape[0] + ${top + bottom}, x.shape[1] + ${left + right}, ${literal(fill)})`;
  },
);

const interpolate = writer<{ size: Pair; like: keyof typeof PLACES; antialias?: boolean }>(
  ({ size, like, antialias }, { input: { axes }, define }) => {
    if (antialias) {
      const planar = ['channel', 'height', 'width'];
      return [
        `planes = torch.tensor(np.ascontiguousarray(${arranged(axes, planar)}, np.float32))[None]`,
        `x = torch.nn.functional.interpolate(planes, ${literal(size)}, mode="bilinear", antialias=True)[0].numpy()`,
        ...assigned(arranged(planar, axes)),
      ];
    }
    define(STRETCH);
    define(PLACES[like]);
    const along = (axis: number, length: number) =>
      `x = stretch(x, ${axis}, ${like === 'torch' ? 'places' : 'opencv_places'}(x.shape[${axis}], ${length}))`;
    return ['x = x.astype(np.float32)', along(axes.indexOf('width'), size[1]), along(axes.indexOf('height'), size[0])];
  },
);

const grayscale = writer<{ like: string; channels: number }>(({ like, channels }, { input }) => {
  const deep = '((x.astype(np.uint32) @ np.uint32([19595, 38470, 7471]) + 32768) >> 16).astype(np.uint16)';
  const byPillow = input.dtype === 'uint8' ? 'np.asarray(Image.fromarray(x).convert("L"))' : deep;
  const grey = like === 'opencv' ? 'cv2.cvtColor(x, cv2.COLOR_RGB2GRAY)' : byPillow;
  return `x = ${grey}[:, :, None]${channels > 1 ? `.repeat(${channels}, 2)` : ''}`;
});

const aippInput = writer<{ config: AippFields; order?: ColourOrder }>(({ config, order }, { define }) => {
  const encoding = sourceEncodingOf(aippOf(config), order);
  if ('channels' in encoding) {
    const planes = encoding.channels.map((name) =>
      name === 'X' ? 'np.full_like(x[:, :, 0], 255)' : `x[:, :, ${'RGB'.indexOf(name)}]`,
    );
    return `x = np.dstack([${planes.join(', ')}])`;
  }
  define(MIX);
  const luma = `mix(x, ${encoding.luma.join(', ')})`;
  if (!encoding.chroma) return `x = ${luma}[:, :, None]`;
  return [
    'blocks = x.reshape(x.shape[0] // 2, 2, x.shape[1] // 2, 2, 3).mean((1, 3))',
    ...encoding.chroma.map((mix, i) => `${i ? 'second' : 'first'} = mix(blocks, ${mix.join(', ')})`),
    `luma = ${luma}`,
    'x = np.vstack([luma, np.dstack([first, second]).reshape(-1, x.shape[1])])',
  ];
});

const FLIPS: Record<string, string> = { horizontal: ':, ::-1', vertical: '::-1', both: '::-1, ::-1' };

export const pictureWriters: Record<string, StageWriter> = {
  resize,
  fit,
  crop,
  pad,
  interpolate,
  grayscale,
  'center-crop': centerCrop,
  'aipp-input': aippInput,
  flip: writer<{ direction: string }>(({ direction }) => `x = x[${FLIPS[direction]}]`),
  'pixel-mask': (_, { input }) => `x = ${arranged(input.axes, IMAGE_AXES)}[:, :, 0].astype(np.int64)`,
};
