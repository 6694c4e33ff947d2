export { LIMITS } from "../sim/limits.js";
