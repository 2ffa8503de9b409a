#!/bin/sh
# Bundles the scripts that functions serve to browsers. $1 is the folder in which package.json has been installed.
# `backroom setup` and `backroom up` run it when a source has changed, and `sam build` through functions/Makefile.
set -eu
export NODE_PATH="$1/node_modules"
cd "$(dirname "$0")/.."

bundle() {
    "$NODE_PATH/.bin/esbuild" --bundle --minify --target=es2022 --charset=utf8 \
        --tsconfig-raw={} --log-level=warning "$@"
}

# Each bundle goes in a dist/ folder beside the code that serves it.
bundle captcha/widget/index.js --outfile=captcha/widget/dist/api.js --loader:.css=text

# The shopper's widget is a module, which finds its stack by `import.meta.url`.
bundle composition/customizer/index.js --outfile=composition/customizer/dist/customizer.js \
    --loader:.css=text --format=esm

# Code that the console loads with import() becomes a file of its own.
rm -rf operations/console/dist
bundle operations/console/main.js --outdir=operations/console/dist --format=esm --splitting
