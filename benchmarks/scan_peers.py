"""The peers of the scans: PLINK, and counting by matrix products."""

import shutil
import subprocess

import numpy as np
from benchmarks.harness import best_time, peer


def write_bed(stem, calls, is_case):
    """Write genotypes, markers by people with −1 for missing, as PLINK files."""
    n_markers = 0
    with stem.with_suffix(".bed").open("wb") as file:
        file.write(b"\x6c\x1b\x01")
        for marker in calls:
            codes = np.pad(np.array([3, 2, 0, 1], np.uint8)[marker], (0, -len(marker) % 4))
            file.write(codes[::4] | codes[1::4] << 2 | codes[2::4] << 4 | codes[3::4] << 6)
            n_markers += 1
    markers = (f"{1 + 22 * j // n_markers} m{j} 0 {j + 1} A C\n" for j in range(n_markers))
    stem.with_suffix(".bim").write_text("".join(markers))
    people = (f"f{i} p{i} 0 0 1 {1 + int(case)}\n" for i, case in enumerate(is_case))
    stem.with_suffix(".fam").write_text("".join(people))


def plink_seconds(folder, calls, is_case):
    stem = folder / "markers"
    write_bed(stem, calls, is_case)
    program = shutil.which("plink1.9")
    if program is None:
        print("Skipped plink1.9: it is not installed.")
        return None
    command = [program, "--bfile", stem, "--fast-epistasis", "boost", "--threads", "1"]
    command += ["--memory", "1000", "--out", folder / "plink"]
    return best_time(lambda: subprocess.run(command, check=True, capture_output=True), repeats=1)


def triples_by_matrices(columns, strata):
    """Return the largest G of any three binary columns, counted by float32 matrix products."""
    x_log_x = np.append(0, np.arange(1, len(strata) + 1) * np.log(np.arange(1, len(strata) + 1)))
    blocks = [np.ascontiguousarray(columns[:, strata == s], np.float32) for s in np.unique(strata)]
    pairs = [(block @ block.T).astype(np.intp) for block in blocks]
    largest = 0
    for i in range(len(columns) - 2):
        total = 0
        for block, all_pairs in zip(blocks, pairs, strict=True):
            n, later = block.shape[1], block[i + 1 :, block[i] > 0]
            with_i, both = (later @ later.T).astype(np.intp), all_pairs[i + 1 :, i + 1 :]
            for ones, size in ((with_i, all_pairs[i, i]), (both - with_i, n - all_pairs[i, i])):
                single = ones.diagonal()
                first = single[:, None] - ones
                total += x_log_x[ones] + x_log_x[first] + x_log_x[first.T]
                total += x_log_x[size - single - first] - x_log_x[size]
            margins = x_log_x[both.diagonal()] + x_log_x[n - both.diagonal()] - x_log_x[n]
            total -= margins[:, None] + margins
        largest = max(largest, 2 * np.triu(total, 1).max())
    return largest


def matrix_seconds(columns, strata, expected):
    limits = peer("threadpoolctl")
    if limits is None:
        return None
    with limits.threadpool_limits(1):
        assert np.isclose(triples_by_matrices(columns, strata), expected)
        return best_time(lambda: triples_by_matrices(columns, strata))
