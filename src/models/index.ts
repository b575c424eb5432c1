import { DataError, within } from '../errors.js';
import { startsWith, withFile } from '../formats/bytes.js';
import { extensionOf } from '../formats/file-name.js';
import { requireFile } from '../formats/text.js';
import type { Model, ModelFormat } from './model.js';
import { om } from './om.js';
import { onnx } from './onnx.js';
import { openvino } from './openvino.js';

export const modelFormats: readonly ModelFormat[] = [onnx, openvino, om];

/** Describes a model without loading its weights. The content tells the format or, failing that, the extension. */
export function readModel(path: string): Model {
  requireFile(path, 'the model');
  return within(path, () =>
    withFile(path, (bytes) => {
      if (startsWith(bytes, 'version https://git-lfs')) {
        throw new DataError('is a Git LFS pointer, not the model. Run "git lfs pull".');
      }
      const format =
        modelFormats.find((each) => each.recognizes(bytes)) ??
        modelFormats.find((each) => each.extension === extensionOf(path)) ??
        onnx;
      return { format: format.name, path, ...format.read(bytes, path) };
    }),
  );
}
