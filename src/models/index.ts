import { DataError, within } from '../errors.js';
import { startsWith, withFile } from '../formats/bytes.js';
import { requireFile } from '../formats/text.js';
import type { Model } from './model.js';
import { readOnnx } from './onnx.js';

/** Describes a model's inputs and outputs without loading its weights. The content tells the format. */
export function readModel(path: string): Model {
  requireFile(path, 'the model');
  return within(path, () =>
    withFile(path, (bytes) => {
      if (startsWith(bytes, 'version https://git-lfs')) {
        throw new DataError('is a Git LFS pointer, not the model. Run "git lfs pull".');
      }
      return readOnnx(bytes);
    }),
  );
}
