"""The lists of text under which stored files describe their samples."""

from collections.abc import Mapping, Sequence

from csueval.core.samples import Samples
from csueval.core.scores import Scores

# For each role: the keys of the names, the subjects and the checksums.
ROLES = {
    "rows": ("probes", "probe_subjects", "probe_checksums"),
    "columns": ("gallery", "gallery_subjects", "gallery_checksums"),
    "training": ("training_images", "training_subjects", "training_checksums"),
}
SAMPLE_KEYS = tuple(key for keys in ROLES.values() for key in keys)


def sample_lists(samples: Samples | None, role: str) -> dict[str, Sequence[str]]:
    known = (samples.names, samples.subjects, samples.checksums) if samples else ()
    return {key: texts for key, texts in zip(ROLES[role], known) if texts}


def all_sample_lists(scores: Scores) -> dict[str, Sequence[str]]:
    return {k: v for role in ROLES for k, v in sample_lists(getattr(scores, role), role).items()}


def samples_from(lists: Mapping[str, Sequence[str] | None], role: str, path: object) -> Samples:
    """There are none if `lists` lacks their names."""
    names, subjects, checksums = map(lists.get, ROLES[role])
    return Samples(names or (), subjects, f"{path} (its {ROLES[role][0]})", checksums=checksums)
