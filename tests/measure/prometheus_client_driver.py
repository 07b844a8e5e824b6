"""Prints how many values prometheus-api-client reads: `prometheus_client_driver.py URL QUERY START END`.

It sends one request and makes a list of floats of each series. Timestamps are not converted, and nothing is saved.
"""

import sys
from datetime import UTC, datetime

from prometheus_api_client.prometheus_connect import PrometheusConnect


def values(url: str, query: str, start: int, end: int) -> list[list[float]]:
    since, until = datetime.fromtimestamp(start, UTC), datetime.fromtimestamp(end, UTC)
    result = PrometheusConnect(url).custom_query_range(query, since, until, step="1s")
    return [[float(text) for _, text in series["values"]] for series in result]


if __name__ == "__main__":
    print(sum(map(len, values(sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])))))
