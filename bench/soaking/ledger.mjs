// What became of every call in a soak.
import { readFileSync } from 'node:fs';

export class Ledger {
  phases = [];
  misanswered = [];
  misdelivered = [];
  answeredWrites = [];

  begin(name) {
    this.phases.push({ name, faults: 0, answered: 0, errors: 0, cut: 0, failures: [] });
    return this.current;
  }

  get current() {
    return this.phases.at(-1);
  }

  /** Holds the answers against the file to which the servers add a line for each write. */
  compareEffects(file) {
    const seen = new Set();
    const twice = [];
    for (const line of readFileSync(file, 'utf8').trimEnd().split('\n')) {
      if (seen.has(line)) twice.push(line);
      seen.add(line);
    }
    return { twice, missing: this.answeredWrites.filter((text) => !seen.has(text)) };
  }
}
