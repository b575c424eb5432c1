// What outlasts one source but not the call that needed it, such as the expanded copy of an archive. A command's process
// ends with its call. A program that uses the library lives on, and must get it all back.

interface Shared {
  /** The calls that were under way when it was made. Any of them may be using it. */
  users: Set<symbol>;
  release(): void;
}

const underWay = new Set<symbol>();
const shared = new Set<Shared>();
let callsBegun = 0;

/** The same function, which releases what it has used when it ends. */
export function releasing<Call extends (...given: never[]) => Promise<unknown>>(call: Call): Call {
  return (async (...given) => {
    const self = Symbol();
    underWay.add(self);
    callsBegun++;
    try {
      return await call(...given);
    } finally {
      underWay.delete(self);
      for (const each of shared) {
        if (!each.users.delete(self) || each.users.size > 0) continue;
        shared.delete(each);
        each.release();
      }
    }
  }) as Call;
}

/** Gives a value that is made on first use. A later call gets a new one, so that calls which overlap keep nothing for good. */
export function perCall<Value>(make: () => Value, release: (value: Value) => void): () => Value {
  let current: { value: Value; callsBegun: number } | undefined;
  return () => {
    if (current?.callsBegun === callsBegun) return current.value;
    const made = { value: make(), callsBegun };
    current = made;
    shared.add({
      users: new Set(underWay),
      release() {
        if (current === made) current = undefined;
        release(made.value);
      },
    });
    return made.value;
  };
}
