// Runs the C++, and serves it the file in pieces.

import start from "built/engine.js";

const SMALL_PIECE = 2 << 10;
const LARGE_PIECE = 8 << 20;
const RECENT_KEPT = 4;
const SMALL_KEPT = 50_000;
const FETCHES_A_REPORT = 100;
// To read this much takes about as long as to ask for it.
const SHORT_GAP = 128 << 10;

/** @typedef {{start: number, end: number, bytes: Uint8Array}} Piece */

/** Each read of a Blob is a round trip to another process, so this makes few of them. */
class Reader {
  /** @type {Piece[]} The last used comes first. */
  #recent = [];
  /** @type {Map<number, Piece>} By start. These hold the ZIP headers, which a job reads again. */
  #small = new Map();
  #fetches = 0;

  /** @param {Blob} blob */
  constructor(blob) {
    this.blob = blob;
  }

  /** @param {number} offset @param {Uint8Array} out */
  read(offset, out) {
    for (let done = 0; done < out.length; ) {
      const { start, bytes } = this.#pieceAt(offset + done, out.length - done);
      const part = bytes.subarray(offset + done - start, offset + out.length - start);
      out.set(part, done);
      done += part.length;
    }
  }

  /** @param {number} offset @param {number} wanted */
  #pieceAt(offset, wanted) {
    const piece =
      this.#recent.find(({ start, end }) => start <= offset && offset < end) ??
      this.#fetch(offset, wanted);
    this.#recent = [piece, ...this.#recent.filter((other) => other !== piece)].slice(0, RECENT_KEPT);
    return piece;
  }

  /** Reading on from a piece doubles it. @param {number} offset @param {number} wanted */
  #fetch(offset, wanted) {
    const start = offset - (offset % SMALL_PIECE);
    const kept = this.#small.get(start);
    if (kept && offset < kept.end) return kept;
    const before = this.#recent.filter(({ end }) => end <= offset && offset - end < SHORT_GAP);
    const doubled = before.map(({ bytes }) => 2 * bytes.length);
    const size = Math.min(Math.max(SMALL_PIECE, offset - start + wanted, ...doubled), LARGE_PIECE);
    const slice = this.blob.slice(start, start + size);
    const bytes = new Uint8Array(new FileReaderSync().readAsArrayBuffer(slice));
    const piece = { start, end: start + bytes.length, bytes };
    if (piece.end <= offset) throw new DOMException("past the end", "NotReadableError");
    if (size < 2 * SMALL_PIECE && this.#small.size < SMALL_KEPT) this.#small.set(start, piece);
    this.#fetches += 1;
    if (size === LARGE_PIECE || this.#fetches % FETCHES_A_REPORT === 0) {
      postMessage({ progress: start / this.blob.size });
    }
    return piece;
  }
}

/** Gathers what a job writes into Blobs, which a browser may keep on its disk. */
class Writer {
  /** @type {Blob[]} */
  #blobs = [];
  #buffer = new Uint8Array(SMALL_PIECE);
  #filled = 0;

  /** @param {Uint8Array} bytes */
  write(bytes) {
    while (bytes.length > 0) {
      const part = bytes.subarray(0, this.#buffer.length - this.#filled);
      this.#buffer.set(part, this.#filled);
      this.#filled += part.length;
      bytes = bytes.subarray(part.length);
      if (this.#filled < this.#buffer.length) continue;
      this.#blobs.push(new Blob([this.#buffer]));
      this.#filled = 0;
      if (this.#buffer.length < LARGE_PIECE) this.#buffer = new Uint8Array(LARGE_PIECE);
    }
  }

  blob() {
    return new Blob([...this.#blobs, this.#buffer.subarray(0, this.#filled)]);
  }
}

/** @type {Reader[]} By the `which` of host.cpp: the chosen file, and the written one. */
let readers = [];
let writer = new Writer();

/** @type {Host} */
const host = {
  read(which, offset, out) {
    try {
      (readers[which] ??= new Reader(writer.blob())).read(offset, out);
      return true;
    } catch (error) {
      if (error instanceof DOMException) return false;
      throw error;
    }
  },
  write: (bytes) => writer.write(bytes),
};

/** @type {ReturnType<typeof start> | undefined} */
let engine;

/** @param {Order} order @returns {Promise<Reply>} */
async function carryOut({ code, job, request, file, serial }) {
  engine ??= start({
    host,
    instantiateWasm: (imports, done) => done(new WebAssembly.Instance(code, imports)),
  });
  const { ccall } = await engine;
  readers = [new Reader(file)];
  writer = new Writer();
  const question = { ...request, job, serial, name: file.name, size: file.size };
  const answer = JSON.parse(ccall("ptspec_answer", "string", ["string"], [JSON.stringify(question)]));
  const output = writer.blob();
  writer = new Writer();
  // A browser that ran out of room for a Blob says so only when it is read.
  if (output.size > 0 && !host.read(readers.push(new Reader(output)) - 1, 0, new Uint8Array(1))) {
    return { error: "cannot write: the browser has no room for the copy; use the command line" };
  }
  return "error" in answer ? answer : { answer, output };
}

/** @param {unknown} error */
function causeOf(error) {
  // The C++ limits nesting to what Chromium's stack holds, and another browser's may hold less.
  return /call stack|recursion/i.test(String(error))
    ? "objects are nested more deeply than this browser's stack has room for; use the command line"
    : `the page failed (${error}); the command line may not`;
}

onmessage = async (/** @type {MessageEvent<Order>} */ { data }) => {
  try {
    postMessage(await carryOut(data));
  } catch (error) {
    engine = undefined;
    postMessage({ error: `${data.file.name}: ${causeOf(error)}` });
  }
};
