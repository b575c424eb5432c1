// The classifiers of ai.onnx.ml, as scikit-learn's become, list their classes and answer with one of that list.
import type { Message } from '../../formats/protobuf.js';
import type { ModelContent } from '../model.js';

// Field numbers are those of onnx.proto.
const NODE_ATTRIBUTE = 5;
const ATTRIBUTE = { name: 1, integers: 8, strings: 9 };

/** The last such node speaks for the model. */
export function classLabels(nodes: readonly Message[]): Pick<ModelContent, 'classes' | 'answersByName'> | undefined {
  const classes = nodes
    .flatMap((node) => node.messages(NODE_ATTRIBUTE))
    .filter((attribute) => attribute.string(ATTRIBUTE.name).startsWith('classlabels_'))
    .map((attribute) => [
      ...attribute.strings(ATTRIBUTE.strings),
      ...attribute.integers(ATTRIBUTE.integers).map(String),
    ])
    .findLast((names) => names.length > 1);
  return classes && { classes, answersByName: true };
}
