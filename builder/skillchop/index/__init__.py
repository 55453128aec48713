"""The JSON index: `records` makes each entry's record, and `compose` lays them out as files."""
