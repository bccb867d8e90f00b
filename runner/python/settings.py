"""Says which settings librdkafka takes. Its clients are given no broker, so they connect to nothing."""

import json
import sys

from confluent_kafka import Consumer, KafkaException, Producer, libversion


def is_taken(role: str, trial: dict[str, str]) -> bool:
    config = {**trial, "log_level": "0"}
    try:
        if role == "producer":
            Producer(config)
        else:
            Consumer(config).close()
    except KafkaException:
        return False
    return True


def main() -> None:
    request = json.loads(sys.stdin.readline())
    answer = [[(trial, is_taken(role, trial)) for trial in request[role]] for role in ("producer", "consumer")]
    print(json.dumps({"kafka": f"librdkafka {libversion()[0]}", "answer": answer}))


if __name__ == "__main__":
    main()
