// Questions in the modern era. The method runs again on each retry, and earlier answers travel in `requestState`.
import { RpcError } from './rpc-error.mjs';

/** Unwinds a method that lacks an answer. */
export class InputRequired {
  constructor(inputRequests, requestState) {
    this.result = { resultType: 'input_required', inputRequests, requestState };
  }
}

// Each process has its own key, so a retry that reaches another process fails.
let key;

function signature(payload) {
  const { createHmac, randomBytes } = process.getBuiltinModule('node:crypto');
  key ??= randomBytes(16);
  return createHmac('sha256', key).update(payload).digest('base64url');
}

function seal(answers) {
  const payload = Buffer.from(JSON.stringify(answers)).toString('base64url');
  return `${payload}.${signature(payload)}`;
}

function unseal(state) {
  const payload = String(state).split('.')[0];
  if (state !== `${payload}.${signature(payload)}`) {
    throw new RpcError(-32602, 'requestState was altered, or issued by another process');
  }
  return JSON.parse(Buffer.from(payload, 'base64url'));
}

const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

/** Returns `ask({key: {method, params}})`, which resolves to the answers by key. */
export function modernAsker({ requestState, inputResponses }) {
  return async (questions) => {
    const answers = { ...(requestState !== undefined && unseal(requestState)), ...inputResponses };
    const open = Object.entries(questions).filter(([name]) => !isObject(answers[name]));
    if (open.length > 0) throw new InputRequired(Object.fromEntries(open), seal(answers));
    return Object.fromEntries(Object.keys(questions).map((name) => [name, answers[name]]));
  };
}
