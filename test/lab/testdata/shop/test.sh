. ./lock.sh
now=0
take # by a worker that then dies
acquire || { echo "FAIL: timeout on Redis lock after ${now}s" >&2; exit 1; }
echo "ok: acquired after ${now}s"
