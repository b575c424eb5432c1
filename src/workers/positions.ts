/** Where each source's samples start in the map. That is known once all sources before it have given their counts. */
export class Positions {
  readonly #counts = new Map<number, number>();
  readonly #waiting = new Map<number, (first: number) => void>();
  #next = 0;
  #first = 0;

  /** Gives the count of the source at `index`, and waits for its start. Only the first call for a source counts. */
  reserve(index: number, count: number): Promise<number> {
    const first = new Promise<number>((resolve) => this.#waiting.set(index, resolve));
    this.settle(index, count);
    return first;
  }

  /** The same, for a source that need not know its start. */
  settle(index: number, count: number): void {
    if (index >= this.#next && !this.#counts.has(index)) this.#counts.set(index, count);
    for (let known = this.#counts.get(this.#next); known !== undefined; known = this.#counts.get(++this.#next)) {
      this.#waiting.get(this.#next)?.(this.#first);
      this.#waiting.delete(this.#next);
      this.#counts.delete(this.#next);
      this.#first += known;
    }
  }
}
