// For `node --import`: a server that names only a port listens on loopback, not on every interface.
// Giving `listen` a host would make it bind a tick later, and callers read `address()` at once.
import { Server } from 'node:net';

const bind = Server.prototype._listen2;
if (!bind) throw new Error('this version of Node binds in another way; mend loopback.mjs');
Server.prototype._listen2 = function (address, port, addressType, ...rest) {
  const namesOnlyPort = !address && port >= 0;
  return bind.call(this, ...(namesOnlyPort ? ['127.0.0.1', port, 4] : [address, port, addressType]), ...rest);
};
