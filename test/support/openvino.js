import { join } from 'node:path';
import { findOpenVino } from '#dist/runtimes/openvino/library.js';
import { bytesOf, fromNumbers } from '#dist/tensor/dtype.js';
import { needs } from './cli.js';
import { activatePython } from './native.js';
import { folder } from './scratch.js';

/** Test options for running an IR. Where no OpenVINO is active, that of the tests' Python is made so. */
export function needsOpenVino() {
  if (!findOpenVino()) activatePython('openvino');
  return needs(findOpenVino(), 'needs OpenVINO: npm run setup:python');
}

const TYPES = { float32: ['f32', 'FP32'], float16: ['f16', 'FP16'], uint8: ['u8', 'U8'], int32: ['i32', 'I32'] };

/**
 * Writes an IR with its weights. Tensors are `name: [dtype, shape, values]`, and layers `[type, inputs, output, xml]`.
 * `beside` are further files for its folder.
 */
export function irFile({ tensors, inputs, outputs, layers, version = 11, rest = '', beside = {} }) {
  const weights = [];
  const dataOf = (name, extra = '') => {
    const [dtype, shape] = tensors[name];
    return `<data element_type="${TYPES[dtype][0]}" shape="${shape.map((length) => length ?? '?')}" ${extra}/>`;
  };
  const constants = Object.entries(tensors).flatMap(([name, [dtype, , values]]) => {
    if (!values) return [];
    const [offset, bytes] = [Buffer.concat(weights).length, bytesOf(fromNumbers(values, dtype))];
    weights.push(bytes);
    return [['Const', [], name, dataOf(name, `offset="${offset}" size="${bytes.length}"`)]];
  });
  const all = [
    ...inputs.map((name) => ['Parameter', [], name, dataOf(name)]),
    ...constants,
    ...layers,
    ...outputs.map((name) => ['Result', [name]]),
  ];
  const port = (name, id, names = '') => {
    const dims = tensors[name][1].map((length) => `<dim>${length ?? -1}</dim>`).join('');
    return `<port id="${id}" precision="${TYPES[tensors[name][0]][1]}" ${names}>${dims}</port>`;
  };
  const layerOf = ([type, from, to, xml = ''], id) =>
    `<layer id="${id}" name="${to ?? from[0]}" type="${type}" version="opset1">${xml}
    ${from.length > 0 ? `<input>${from.map((name, i) => port(name, i)).join('')}</input>` : ''}
    ${to ? `<output>${port(to, from.length, `names="${to}:0"`)}</output>` : ''}</layer>`;
  const edges = all.flatMap(([, from], id) =>
    from.map((name, i) => {
      const maker = all.findIndex(([, , to]) => to === name);
      return `<edge from-layer="${maker}" from-port="${all[maker][1].length}" to-layer="${id}" to-port="${i}"/>`;
    }),
  );
  const xml = `<?xml version="1.0"?><net name="test" version="${version}"><layers>${all.map(layerOf).join('')}</layers>
    <edges>${edges.join('')}</edges>${rest}</net>`;
  return join(folder({ 'model.xml': xml, 'model.bin': Buffer.concat(weights), ...beside }), 'model.xml');
}
