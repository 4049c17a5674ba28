/** Thrown by a method to answer with a JSON-RPC error. */
export class RpcError extends Error {
  constructor(code, message, data) {
    super(message);
    this.code = code;
    this.data = data;
  }
}

/** The eras give an unknown resource different codes. */
export const resourceNotFound = (uri, call) =>
  new RpcError(call.era === 'modern' ? -32602 : -32002, 'Resource not found', { uri });
