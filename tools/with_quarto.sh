#!/bin/sh
# Usage: with_quarto.sh VERSION COMMAND...
# Runs COMMAND with Quarto on the PATH: the installed one, or else conda-forge's.
set -eu
version=$1
shift
if command -v quarto >/dev/null; then
    exec "$@"
fi
if ! command -v micromamba >/dev/null; then
    echo "The site needs Quarto. Install it from https://quarto.org/docs/get-started/," >&2
    echo "or install micromamba, and this command gets Quarto $version from conda-forge." >&2
    exit 2
fi
prefix=$PWD/.quarto-env
[ -x "$prefix/bin/quarto" ] || micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "quarto=$version"
# conda-forge's Quarto finds its tools only in the activated environment.
exec micromamba run --prefix "$prefix" "$@"
