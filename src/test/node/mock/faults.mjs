// Ways in which real servers misbehave.
import { existsSync, writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

export const NOISE = Buffer.concat([
  Buffer.from('╔══ mock ══╗\n[INFO] noise on stdout\n{oops\n\n{"not":"rpc"}\n'),
  Buffer.from([0xff, 0xfe, 0xc3, 0x0a]),
]);

/** A process that resists being stopped still ends by itself, in case the test that started it was killed. */
const STUBBORN_LIFE_MS = 600_000;

export function stayAlive() {
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => {});
  setTimeout(() => process.exit(0), STUBBORN_LIFE_MS);
}

export async function fileAppears(file, signal) {
  while (!existsSync(file)) await sleep(20, undefined, { signal });
}

export function block(ms) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

export function freeze() {
  block(STUBBORN_LIFE_MS);
  process.exit(0);
}

export function writeBytewise(text) {
  for (const byte of Buffer.from(text)) {
    writeSync(1, Uint8Array.of(byte));
    // The pause lets the reader see part of a character.
    if (byte > 0x7f) block(2);
  }
}

/** Starts a process that ignores SIGTERM and resolves to its pid once it does. `label` shows in its command line. */
export function spawnDescendant({ orphan = false, detached = false, label = 'worker' }) {
  const { spawn } = process.getBuiltinModule('node:child_process');
  const seconds = STUBBORN_LIFE_MS / 1000;
  const worker = `trap '' TERM INT HUP; echo $$; exec >/dev/null; n=0; while [ $((n += 1)) -le ${seconds} ]; do sleep 1; done`;
  const args = orphan ? ['-c', 'sh -c "$0" "$1" &', worker, label] : ['-c', worker, label];
  const child = spawn('sh', args, { detached, stdio: ['ignore', 'pipe', 'ignore'] });
  return new Promise((resolve) => child.stdout.once('data', (pid) => resolve(Number(pid))));
}
