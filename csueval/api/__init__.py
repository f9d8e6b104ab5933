"""What ``import csueval`` offers."""

import csueval.metrics as metrics
from csueval.algorithms.base import Algorithm, State, Training
from csueval.algorithms.measures import Measure
from csueval.algorithms.parameters import parameter
from csueval.api.analyses import compare, crossval, permute, rank, verify
from csueval.api.models import distances, find_eyes, preprocess_images, train
from csueval.api.results import Results, load_results, table
from csueval.api.scores import from_distances, from_features, from_similarities, fuse, load, save
from csueval.api.studies import run_study, write_report
from csueval.core.errors import InputError
from csueval.core.protocol import Protocol
from csueval.core.samples import ImageList
from csueval.core.scores import Matrix
from csueval.formats.lists.protocol import read_protocol
from csueval.formats.lists.samples import read_list

__all__ = [
    "Algorithm",
    "ImageList",
    "InputError",
    "Matrix",
    "Measure",
    "Protocol",
    "Results",
    "State",
    "Training",
    "compare",
    "crossval",
    "distances",
    "find_eyes",
    "from_distances",
    "from_features",
    "from_similarities",
    "fuse",
    "load",
    "load_results",
    "metrics",
    "parameter",
    "permute",
    "preprocess_images",
    "rank",
    "read_list",
    "read_protocol",
    "run_study",
    "save",
    "table",
    "train",
    "verify",
    "write_report",
]
