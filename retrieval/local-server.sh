#!/usr/bin/env bash
# Run a one-node OpenSearch from conda-forge on loopback, in the foreground, with no security and no Docker.
#   retrieval/local-server.sh install      (needs micromamba)
#   retrieval/local-server.sh [PORT [DATA_FOLDER]]
set -euo pipefail

prefix=${KAQA_OPENSEARCH:-/var/tmp/kaqa-opensearch-$(id -u)}
home=$prefix/libexec/opensearch

if [ "${1:-}" = install ]; then
    [ -x "$home/bin/opensearch" ] || micromamba create -q -y -p "$prefix" -c conda-forge opensearch=3.5.0
    mkdir -p "$home/plugins"
    exit
fi
[ -O "$prefix" ] && [ -d "$home/plugins" ] || { echo "No OpenSearch of yours in $prefix; run $0 install" >&2; exit 2; }

port=${1:-9200}
state=${2:-$prefix/state}
mkdir -p "$state"/{data,logs,tmp}
state=$(cd "$state" && pwd)
[ -d "$state/config" ] || cp -r "$home/config" "$state/config"

as_user=()
if [ "$(id -u)" = 0 ]; then # OpenSearch refuses to run as root
    chown -R 65534:65534 "$state"/{config,data,logs,tmp} "$home/logs"
    chmod a+x "$state"
    as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
fi

export OPENSEARCH_JAVA_HOME=$prefix/lib/jvm OPENSEARCH_PATH_CONF=$state/config OPENSEARCH_TMPDIR=$state/tmp
cd "$state"
exec ${as_user[@]+"${as_user[@]}"} "$home/bin/opensearch" \
    -E discovery.type=single-node -E network.host=127.0.0.1 -E http.port="$port" -E transport.port=0 \
    -E path.data="$state/data" -E path.logs="$state/logs" -E cluster.routing.allocation.disk.threshold_enabled=false
