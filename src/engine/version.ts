/** The package's version. The engine reads no file, so a test keeps it equal to package.json. */
export const VERSION = "0.1.0";
