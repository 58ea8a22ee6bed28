import { defineConfig } from "eslint/config";
import tseslint from "typescript-eslint";

// Run from the repository's root, since ESLint skips whatever is outside its working directory.
export default defineConfig(
  { ignores: ["e2e/test-results"] },
  { files: ["public/*.js"], extends: [tseslint.configs.recommended] },
  {
    files: ["**/*.ts"],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { project: "tsconfig.json", tsconfigRootDir: import.meta.dirname } },
  },
);
