"""Speed ratios and errors, as Markdown tables. `run.py paper fit` prints only those two."""

import sys

import functions
import studies

TABLES = {
    table.__name__: table
    for table in (
        studies.paper,
        functions.expected_response,
        functions.response_variance,
        functions.jitter_loss,
        functions.scale_gains,
        functions.sample_response,
        functions.match_moments,
        functions.clean,
        functions.constructors,
        studies.fit,
        studies.depth,
    )
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(TABLES):
        sys.exit(f"no table named {', '.join(sorted(unknown))}; choose from {', '.join(TABLES)}")
    for title in sys.argv[1:] or TABLES:
        print(f"\n{title}\n")
        for number, row in enumerate(TABLES[title]()):
            print("|", " | ".join(map(str, row)), "|", flush=True)
            if number == 0:
                print("|---" * len(row) + "|")
