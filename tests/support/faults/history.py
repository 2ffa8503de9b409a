"""What the clients were told during a run, which is all that the checker may believe."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field


@dataclass
class History:
    # Each accepted job or submission by its path, with what its result must show. None must be refused.
    work: dict[str, object] = field(default_factory=dict)
    # Each different way in which one was seen to have ended.
    ends: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    changes: list[str] = field(default_factory=list)
    # The total in cents that each SKU must have once every accepted change has completed.
    totals: dict[str, int] = field(default_factory=dict)
    # By `webhook-id`, since delivery is at least once.
    events: dict[str, dict] = field(default_factory=dict)
    served: Counter = field(default_factory=Counter)
    passed: Counter = field(default_factory=Counter)
    redeemed: Counter = field(default_factory=Counter)
    # Replies that no fault excuses, such as a 500.
    wrong: list[str] = field(default_factory=list)
    faults: Counter = field(default_factory=Counter)
    processes: set = field(default_factory=set)
