"""A client process that uses librdkafka. It speaks to the runner as ClientProcess.java does."""

import json
import os
import signal
import sys
import threading

from confluent_kafka import KafkaException

from consumer import ConsumerApp
from producer import ProducerApp


def exit_with_the_runner() -> None:
    sys.stdin.buffer.read()
    os._exit(1)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.stdin.buffer.readline()  # The warm-up, which only a JVM needs.
    print("ready", flush=True)
    line = sys.stdin.buffer.readline()
    if not line:
        return
    threading.Thread(target=exit_with_the_runner, daemon=True).start()
    life = json.loads(line)
    produces = life["plan"]["events"][life["event"]]["client"]["producer"] is not None
    app = ProducerApp(life) if produces else ConsumerApp(life)
    try:
        app.exit(app.work())
    except KafkaException as failure:
        app.error(failure.args[0])
        app.exit("failed")


if __name__ == "__main__":
    main()
