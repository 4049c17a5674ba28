// The rate of calls while a real browser shows the dashboard and /metrics is scraped, beside the rate without.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Mcpkeep } from '../lib/gateways.mjs';
import { load } from '../lib/load.mjs';
import { count, percent, table } from '../lib/report.mjs';
import { Sandbox, until } from '../lib/sandbox.mjs';

const SCRAPE_MS = 1000;
/** Chromium goes on starting for a while after its page is there. */
const SETTLE_MS = 3000;

async function pageText(port) {
  const targets = await (await fetch(`http://127.0.0.1:${port}/json/list`)).json();
  const socket = new WebSocket(targets.find((target) => target.type === 'page').webSocketDebuggerUrl);
  await once(socket, 'open');
  socket.send(JSON.stringify({ id: 1, method: 'Runtime.evaluate', params: { expression: 'document.body.innerText' } }));
  const [{ data }] = await once(socket, 'message');
  socket.close();
  return data;
}

async function openDashboard(daemon) {
  const [url] = /http:\S+/.exec(await daemon.command('dashboard', '--no-open'));
  const browser = new Sandbox();
  const flags = ['--headless', '--no-sandbox', '--disable-gpu', '--disable-background-networking', '--window-size=1280,800'];
  const chromium = browser.spawn(process.env.CHROMIUM ?? 'chromium', [...flags, `--remote-debugging-port=${browser.port}`, url]);
  await until('the dashboard to show the server', async () => (await pageText(browser.port).catch(() => '')).includes('echo'), 200);
  await sleep(SETTLE_MS);
  return async () => {
    chromium.kill();
    await once(chromium, 'exit');
    browser.close();
  };
}

export async function dashboard(seconds) {
  const daemon = await new Mcpkeep().start();
  const client = await daemon.client().open();
  const rate = async () => (await load(client, { connections: 32, seconds })).rate;
  await rate();
  const before = await rate();

  const closeDashboard = await openDashboard(daemon);
  const scrapes = [await daemon.get('/metrics')];
  const scraper = setInterval(() => scrapes.push(daemon.get('/metrics')), SCRAPE_MS);
  const watched = await rate().finally(() => clearInterval(scraper));
  await Promise.all(scrapes);
  await closeDashboard();

  const after = await rate();
  table(
    ['', 'Calls/s, 32 connections'],
    [
      ['unwatched, before', count(before)],
      ['dashboard open, metrics scraped', count(watched)],
      ['unwatched, after', count(after)],
      ['lost while watched', percent(1 - watched / ((before + after) / 2))],
    ],
  );
}
