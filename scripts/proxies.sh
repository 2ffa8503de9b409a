#!/bin/sh
# Unpacks Caddy and nginx into .venv for the tests. Installing them would start two web servers.
set -eu
command -v apt-get >/dev/null || exit 0
mkdir -p .venv/proxies
cd .venv/proxies
for package in caddy nginx; do
    [ -x "usr/bin/$package" ] || [ -x "usr/sbin/$package" ] && continue
    apt-get download -qq "$package" 2>/dev/null || { echo "apt has no $package, so its test is skipped" >&2; continue; }
    dpkg-deb --extract "$package"_*.deb .
    rm "$package"_*.deb
done
