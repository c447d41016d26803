"""What the tests of replay and suggest share: made-up logs, and a model."""
import collections
from datetime import datetime, timedelta, timezone

import harness

START = datetime(2024, 2, 29, 23, 58, tzinfo=timezone.utc)


def line(client, second, offset_minutes=0, user="-", request="GET /", rest="", status=200):
    zone = timezone(timedelta(minutes=offset_minutes))
    time = (START + timedelta(seconds=second)).astimezone(zone)
    return (f'{client} - {user} [{time:%d/%b/%Y:%H:%M:%S %z}] "{request} HTTP/1.1" '
            f"{status} 5{rest}\n")


def log(*hits):
    return "".join(line(*hit) for hit in hits)


def sliding_model(hits, limit, period):
    """How many of the hits, which are in order, a sliding rule accepts."""
    accepted = collections.defaultdict(list)
    for client, now in hits:
        if sum(now - then < period for then in accepted[client]) < limit:
            accepted[client].append(now)
    return sum(map(len, accepted.values()))


class ReplayCase(harness.TestCase):
    def replay(self, content, *arguments):
        return self.ration_json("replay", *(arguments or ["2/min"]), self.write("log", content))

    def counts(self, content, *arguments):
        summary = self.replay(content, *arguments)
        return [summary[name] for name in ("accepted", "refused", "skipped", "clients")]

    def notes(self, content, *arguments):
        return self.ration("replay", *(arguments or ["2/min"]), self.write("log", content)).stderr
