// The daemon's memory, threads and descriptors at two moments of a soak.
import { execFile } from 'node:child_process';
import { readlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { descriptors, resident, threads } from '../lib/proc.mjs';
import { count, megabytes, table } from '../lib/report.mjs';

/** `slack` allows for what comes and goes: compiled code, pooled threads, connections. */
const MEASURES = {
  Resident: { read: resident, format: megabytes, slack: (first) => first * 0.1 },
  Threads: { read: threads, format: count, slack: () => 4 },
  Descriptors: { read: descriptors, format: count, slack: () => 10 },
};
const READINGS = 20;
/** The serial collector shrinks the heap in steps, and takes the last at its fourth run in a row. */
const COLLECTIONS = 4;

/** Garbage comes and goes by tens of megabytes, which would hide a leak or pass for one. */
async function collectGarbage(pid) {
  const jcmd = join(dirname(readlinkSync(`/proc/${pid}/exe`)), 'jcmd');
  for (let run = 0; run < COLLECTIONS; run++) await promisify(execFile)(jcmd, [String(pid), 'GC.run']);
}

export class Footprint {
  #moments = [];

  constructor(daemon) {
    this.daemon = daemon;
  }

  /** A leak raises the floor, so the least of a few readings counts. */
  async take(label) {
    const moment = { label };
    await collectGarbage(this.daemon.pid);
    for (let reading = 0; reading < READINGS; reading++, await sleep(300)) {
      for (const [name, { read }] of Object.entries(MEASURES)) {
        moment[name] = Math.min(moment[name] ?? Infinity, read(this.daemon.pid));
      }
    }
    this.#moments.push(moment);
  }

  growing() {
    const [first, last] = [this.#moments[0], this.#moments.at(-1)];
    return Object.keys(MEASURES).filter((name) => last[name] > first[name] + MEASURES[name].slack(first[name]));
  }

  print() {
    const cells = (moment) => Object.entries(MEASURES).map(([name, { format }]) => format(moment[name]));
    table(['Daemon', ...Object.keys(MEASURES)], this.#moments.map((moment) => [moment.label, ...cells(moment)]));
  }
}
