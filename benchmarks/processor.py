import psutil


def cpu_seconds() -> float:
    """Of this process and all that it has started, living or ended."""
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return sum(sum(process.cpu_times()[:4]) for process in family)
