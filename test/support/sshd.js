import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { needs } from './cli.js';
import { folder, text } from './scratch.js';

const SSHD = '/usr/sbin/sshd';

export const needsSshd = needs(existsSync(SSHD), 'needs OpenSSH: apt-get install openssh-server');

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  await once(server.close(), 'close');
  return port;
}

/**
 * Starts an sshd on the loopback address until the test ends. It takes only a key that is made here, and runs commands in
 * `home`, with `path` as their PATH. Returns a config for `ssh -F`, in which it is the host "board".
 */
export async function startSshd(t, home, path) {
  const keys = folder();
  const at = (name) => join(keys, name);
  for (const key of ['host', 'user']) execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', at(key)]);
  const port = await freePort();
  const write = (name, ...lines) => writeFileSync(at(name), `${lines.join('\n')}\n`);
  write(
    'sshd_config',
    `ListenAddress 127.0.0.1:${port}`,
    `HostKey ${at('host')}`,
    `AuthorizedKeysFile ${at('user.pub')}`,
    'AuthenticationMethods publickey',
    'DisableForwarding yes',
    'PidFile none',
    // The temporary folder lies in one that all can write to.
    'StrictModes no',
    // Without PAM, an account that has no password may count as locked.
    `UsePAM ${process.getuid() === 0 ? 'yes' : 'no'}`,
    `ForceCommand cd '${home}' && PATH='${path}' sh -c "$SSH_ORIGINAL_COMMAND"`,
  );
  write('known_hosts', `[127.0.0.1]:${port} ${text(at('host.pub'))}`);
  write(
    'config',
    'Host board',
    'HostName 127.0.0.1',
    `Port ${port}`,
    `IdentityFile ${at('user')}`,
    'IdentitiesOnly yes',
    'IdentityAgent none',
    `UserKnownHostsFile ${at('known_hosts')}`,
    'BatchMode yes',
  );
  // As root, sshd needs the empty folder that its service would have made.
  if (process.getuid() === 0) mkdirSync('/run/sshd', { recursive: true, mode: 0o755 });
  const sshd = spawn(SSHD, ['-D', '-e', '-f', at('sshd_config')], { stdio: ['ignore', 'ignore', 'pipe'] });
  t.after(() => sshd.kill());
  await new Promise((resolve, reject) => {
    let log = '';
    sshd.stderr.on('data', (chunk) => {
      log += chunk;
      if (log.includes('Server listening')) resolve();
    });
    sshd.on('exit', () => reject(new Error(log)));
  });
  return at('config');
}
