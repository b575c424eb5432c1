const EXAMPLES = 5;

export interface Finding {
  kind: string;
  /** A warning does not fail the check. */
  severity: 'error' | 'warning';
  /** How many files have it. */
  count: number;
  /** The first few of them. */
  files: string[];
  /** If the finding has files, this is a sentence whose subject is left out, to be printed after a file's name. */
  message: string;
}

/** Groups the files that have the same fault, so that 50,000 of them make one finding. */
export class Findings {
  readonly #byKey = new Map<string, Finding>();

  /** `key` tells faults of one kind apart. The message is worked out for the first file only. */
  add(
    kind: string,
    file: string | undefined,
    message: string | (() => string[]),
    key = '',
    severity: Finding['severity'] = 'error',
  ): void {
    const id = `${kind} ${typeof message === 'string' ? message : key}`;
    let finding = this.#byKey.get(id);
    if (!finding) {
      finding = {
        kind,
        severity,
        count: 0,
        files: [],
        message: typeof message === 'string' ? message : message().join('\n  '),
      };
      this.#byKey.set(id, finding);
    }
    finding.count++;
    if (file !== undefined && finding.files.length < EXAMPLES) finding.files.push(file);
  }

  /** The commonest first. */
  get all(): Finding[] {
    return [...this.#byKey.values()].sort((a, b) => b.count - a.count);
  }
}
