export type ErrorCode =
  | "INVALID_ARGUMENT"
  | "UNSUPPORTED"
  | "OUT_OF_MEMORY"
  | "INVALID_WEIGHTS"
  | "LOAD_FAILED"
  | "DISPOSED"
  | "INTERNAL";

/** Every failure of this package. Programs should test `code`; `message` is for people. */
export class WickError extends Error {
  override readonly name = "WickError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
  }
}

/** Turns whatever the platform threw into a WickError that says what was being done. */
export function failure(code: ErrorCode, doing: string, cause: unknown): WickError {
  const reason = cause instanceof Error ? cause.message : String(cause);
  return new WickError(code, `${doing}: ${reason}`, { cause });
}

/** Runs `action`, and names `subject` in any refusal. */
export function concerning<T>(subject: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw error instanceof WickError
      ? new WickError(error.code, `${subject}: ${error.message}`)
      : error;
  }
}

/** The built-in type of a value, such as "Float32Array". Unlike instanceof, it crosses realms. */
export function typeName(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}
