package brokerlab.runner.scenario;

/**
 * A scenario's time, by the wall clock that every process on this machine shares.
 *
 * @param zero time 0, as a Unix timestamp
 */
record Clock(long zero) {
    long now() {
        return System.currentTimeMillis() - zero;
    }

    void sleepUntil(long at) throws InterruptedException {
        for (long left = at - now(); left > 0; left = at - now()) {
            Thread.sleep(left);
        }
    }
}
