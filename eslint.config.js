import js from '@eslint/js'
import globals from 'globals'

export default [
  { ignores: ['dist/', 'prebuilt/'] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      eqeqeq: 'error',
      'no-var': 'error',
      'prefer-const': 'error',
      'no-unused-vars': ['error', { argsIgnorePattern: '^_', varsIgnorePattern: '^_' }],
    },
  },
  { files: ['bundle/client/**', 'e2e/web*.mjs'], languageOptions: { globals: globals.browser } },
]
