# shellcheck shell=bash disable=SC2034
# The Debian 12 packages that each job needs, and how they get installed.

build_packages=(
  g++ cmake ninja-build ccache pkg-config ca-certificates
  libboost1.81-dev libboost-context1.81-dev libboost-json1.81-dev libboost-url1.81-dev
  libcli11-dev libconcurrentqueue-dev libexpat1-dev libexpected-dev libfmt-dev libhwy-dev
  libnghttp2-dev libpcre2-dev libsimdjson-dev libsqlite3-dev libssl-dev libyaml-dev
  nlohmann-json3-dev catch2 librapidcheck-dev libbenchmark-dev libcurl4-openssl-dev
)
test_packages=(chromium nginx-light tinyproxy-bin)
bench_packages=(nghttp2-client nghttp2-proxy openssl)
package_packages=(dpkg-dev file git)
lint_packages=(clang-format-19 clang-tidy-19 git jq shellcheck)
clang_packages=(clang-19 libclang-rt-19-dev llvm-19)

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed. The job needs the likes of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing: ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# The client benchmark's JavaScript peer, and its linters.
install_node_modules() {
  command -v npm >/dev/null || install_packages nodejs npm
  [[ bench/client/node_modules -nt bench/client/package-lock.json ]] ||
    npm --prefix bench/client ci --ignore-scripts --no-audit --no-fund --silent
}
