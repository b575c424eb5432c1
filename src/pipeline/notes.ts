/** What the stages have said about one sample on its way to one output. */
export class Notes {
  constructor(
    readonly facts: Record<string, unknown> = {},
    readonly counts: Record<string, number> = {},
  ) {}

  readonly count = (name: string, amount = 1): void => {
    if (amount !== 0) this.counts[name] = (this.counts[name] ?? 0) + amount;
  };

  branch(): Notes {
    return new Notes({ ...this.facts }, { ...this.counts });
  }
}
