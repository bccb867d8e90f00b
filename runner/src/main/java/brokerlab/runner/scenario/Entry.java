package brokerlab.runner.scenario;

import java.util.List;

/** A line of a run's journal: something that a client's application did or was told by Kafka's library. */
record Entry(long at, String client, Kind kind, String text, long number, List<String> partitions) {
    enum Kind {
        /** {@code number} is the index of the event in the plan. */
        STARTED,
        /** {@code text} is the state that it ends in. */
        EXITED,
        /** {@code text} is the class of an exception that reached the application. */
        ERROR,
        /** A call of send() has returned; {@code number} is 1 if the rate asked for it. */
        SENT,
        /** {@code text} is the record's identity, if it has one. */
        ACKED,
        FAILED,
        /** {@code text} is assigned, revoked or lost. */
        LISTENER,
        SELF_ASSIGNED,
        SOUGHT,
        /** The next record of partition {@code text} that it will process is at offset {@code number}. */
        POSITIONED,
        /** The oldest record of partition {@code text} that its pool has yet to finish; -1 if there is none. */
        UNFINISHED,
        /** It has finished the record of partition {@code text} at offset {@code number}. */
        PROCESSED
    }
}
