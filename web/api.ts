// All that a package's index.js needs. It is bundled into one file, since each module that a page
// has to discover and fetch delays the first result.

export { WickError } from "./error.js";
export { loadPackage } from "./load.js";
export { Tensor } from "./tensor.js";
