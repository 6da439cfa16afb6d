import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { BIN, cli, environment, folder } from '../support/ce-kit.js';
import { interleaved, memoryMb, run } from './measure.js';

const HANDSHAKE = [
  {
    id: 1,
    method: 'initialize',
    params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'bench', version: '0' } },
  },
  { method: 'notifications/initialized' },
  { id: 2, method: 'tools/list' },
];

export default async function ({ report }) {
  const options = { cwd: folder(), env: environment() };
  await cli(['tools'], options);
  const peaks = [];
  let bytes = 0;

  async function listTools() {
    const server = spawn(process.execPath, [BIN, 'mcp'], options);
    server.stdin.write(HANDSHAKE.map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`).join(''));
    for await (const line of createInterface(server.stdout)) {
      if (JSON.parse(line).id !== 2) continue;
      bytes = Buffer.byteLength(line);
      break;
    }
    peaks.push(memoryMb(server.pid));
    server.kill('SIGKILL');
    await once(server, 'exit');
  }

  const { empty, listing } = await interleaved(21, {
    empty: () => run(process.execPath, ['-e', '0'], options),
    listing: listTools,
  });
  report('spawn to tools/list, against an empty node', listing / empty, {
    atMost: 7,
    detail: `${listing.toFixed(0)} ms and ${empty.toFixed(0)} ms`,
  });
  report('peak memory by then', Math.max(...peaks), { atMost: 100, unit: 'MB' });
  report('size of the tool list', bytes / 1000, { unit: 'KB' });
}
