// Files of the corpus, to try with one click.

import cutShort from "../../../corpus/invalid/file/cut-in-a-storage.pt";
import zipped from "../../../corpus/invalid/file/inside-a-zip.pt";
import pointer from "../../../corpus/invalid/file/lfs-pointer.pt";
import walkThrough from "../../../corpus/valid/checkpoint/walk-through.pt";
import wholeModule from "../../../corpus/valid/checkpoint/whole-module.pt";
import legacy from "../../../corpus/valid/legacy/state-dict.pt";

export const examples = [
  { title: "The walk-through", name: "walk-through.pt", bytes: walkThrough },
  { title: "A whole module", name: "whole-module.pt", bytes: wholeModule },
  { title: "The legacy format", name: "state-dict.pt", bytes: legacy },
  { title: "Zipped twice", name: "inside-a-zip.pt", bytes: zipped },
  { title: "Cut short", name: "cut-in-a-storage.pt", bytes: cutShort },
  { title: "A Git LFS pointer", name: "lfs-pointer.pt", bytes: pointer },
];
