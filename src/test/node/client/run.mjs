// node run.mjs LAUNCHER OUT REVISION...
// Runs the conformance suite's client scenarios against one daemon, whose MCPKEEP_HOME must be a scratch folder.
// The suite, the daemon and the users all start from here, so one network namespace can hold them.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

const [launcher, out, ...revisions] = process.argv.slice(2);
const here = import.meta.dirname;
const suite = join(here, '../node_modules/@modelcontextprotocol/conformance/dist/index.js');

mkdirSync(process.env.MCPKEEP_HOME, { recursive: true });
writeFileSync(join(process.env.MCPKEEP_HOME, 'servers.json'), '{}');
const daemon = spawn(launcher, ['serve', '--port', '0'], { stdio: ['ignore', 'pipe', 'inherit'] });
const url = await new Promise((resolve, reject) => {
  daemon.once('exit', (code) => reject(new Error(`the daemon exited with ${code}`)));
  createInterface(daemon.stdout).on('line', (line) => {
    const address = /listening on (http:\/\/[\d.:]+)/.exec(line);
    if (address) resolve(address[1]);
  });
});

for (const revision of revisions) {
  const flags = ['--requirements', revision, '--timeout', '110000', '-o', join(out, revision)];
  const run = spawn('node', ['--import', './loopback.mjs', suite, 'client', '--command', 'node user.mjs', ...flags], {
    cwd: here,
    stdio: 'inherit',
    env: { ...process.env, DAEMON_URL: url },
  });
  const [code] = await once(run, 'exit');
  process.exitCode ||= code ?? 1;
}
daemon.kill();
