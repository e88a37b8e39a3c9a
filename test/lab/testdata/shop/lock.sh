# A lock in the manner of Redis's SET NX PX, on a simulated clock in seconds.
RETRIES=5
BACKOFF=1
TTL_MS=3000

take() { expires=$((now + TTL_MS)); }

acquire() {
	tries=0
	while [ "$now" -lt "$expires" ]; do
		[ $((tries += 1)) -gt "$RETRIES" ] && return 1
		now=$((now + BACKOFF))
	done
	take
}
