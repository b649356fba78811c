"""The CPU time of `benchmarks.peers.inspect_debate`, at its defaults, with a server that answers at once."""

import json

from benchmarks.peers.inspect_debate import evaluate

if __name__ == "__main__":
    evaluate(0, tasks=1)
    print(json.dumps({"inspect_cpu_s": round(evaluate(0).cpu_seconds, 2)}))
