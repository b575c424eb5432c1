import { dirname, join } from 'node:path';
import { DataError, within } from '../errors.js';
import { startsWith, withFile } from '../formats/bytes.js';
import { extensionOf } from '../formats/file-name.js';
import { requireFile } from '../formats/text.js';
import type { Model } from './model.js';
import { readOm } from './om.js';
import { readOnnx } from './onnx.js';
import { readOpenVino } from './openvino.js';

/** Describes a model's inputs and outputs without loading its weights. The content tells the format. */
export function readModel(path: string): Model {
  requireFile(path, 'the model');
  return within(path, () =>
    withFile(path, (bytes) => {
      if (startsWith(bytes, 'version https://git-lfs')) {
        throw new DataError('is a Git LFS pointer, not the model. Run "git lfs pull".');
      }
      if (startsWith(bytes, 'IMOD')) return readOm(bytes);
      if (extensionOf(path) === '.om')
        throw new DataError('is not an Ascend offline model, or is encrypted as a whole: it does not start with IMOD');
      if (extensionOf(path) === '.xml' || startsWith(bytes, '<')) return readOpenVino(bytes);
      return readOnnx(bytes, (location, offset, length) =>
        withFile(join(dirname(path), location), (data) => data.read(offset, length)),
      );
    }),
  );
}
