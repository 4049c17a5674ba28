// For `node --import`: a server that names only a port listens on loopback, not on every interface.
import { Server } from 'node:net';

const listen = Server.prototype.listen;
Server.prototype.listen = function (port, ...rest) {
  const namesOnlyPort = /^\d+$/.test(port) && typeof rest[0] !== 'string';
  return listen.call(this, port, ...(namesOnlyPort ? ['127.0.0.1'] : []), ...rest);
};
