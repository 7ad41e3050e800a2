// For emscripten's linker: the functions that host.cpp declares. page/worker.js does their work.
/* global addToLibrary, HEAPU8, Module */

addToLibrary({
  page_read__sig: "iidpp",
  /** @type {(which: number, offset: number, at: number, size: number) => boolean} */
  page_read: (which, offset, at, size) =>
    Module.host.read(which, offset, HEAPU8.subarray(at, at + size)),

  page_write__sig: "vpp",
  /** @type {(at: number, size: number) => void} */
  page_write: (at, size) => Module.host.write(HEAPU8.subarray(at, at + size)),
});
