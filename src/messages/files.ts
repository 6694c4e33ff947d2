// Why a file could not be written, in the same words for every writer.

import type { Diagnostic } from "./diagnostic.js";
import { inputError } from "./problems.js";

export const OBSTACLES = {
  input: "this command reads it",
  edited: "it has been changed since hpa-sim wrote it",
  foreign: "hpa-sim did not write it",
  link: "it is a symbolic link, which hpa-sim did not make",
  folder: "it is a folder",
};

const REASONS: Record<string, string> = {
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EFBIG: "a file grew past the size that is allowed",
  EACCES: "permission is denied",
  EPERM: "permission is denied",
  ELOCKED: "another command keeps writing there",
  EBUSY: "a file is in use",
  EROFS: "it is read-only",
  EEXIST: "a file is in the way",
  ENOTDIR: "a file is in the way",
  EISDIR: "a folder is in the way",
};

/** Why a file must stay as it is. */
export type Obstacle = keyof typeof OBSTACLES;

export function cannotReplace(path: string, obstacle: Obstacle): Diagnostic {
  return {
    severity: "error",
    code: obstacle === "folder" ? "cannot-write" : "file-exists",
    message: `Cannot replace ${path}, because ${OBSTACLES[obstacle]}.`,
    hint:
      obstacle === "input"
        ? "Choose another folder with --out, or move the file out of this one and read it from there."
        : "Choose another folder with --out, or move it away. Delete it if you no longer need it.",
  };
}

/** A fault of the file system as bad input. Any other error is given back as it is. */
export function writeError(path: string, error: unknown): unknown {
  const { code, syscall } = error as { code?: string; syscall?: string };
  if (!syscall || !code) return error;
  const hint = "Fix that, or choose another place to write to.";
  return inputError("cannot-write", `Cannot write to ${path}: ${REASONS[code] ?? code}.`, hint);
}
