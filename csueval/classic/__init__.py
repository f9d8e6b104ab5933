"""CSU's command lines, and the files that only they use. They translate to and from the library."""

from csueval.cli.tool import LazyGroup

COMMANDS = {
    "csuPreprocessNormalize": "preprocess:normalize",
    "csuSubspaceTrain": "subspace:train",
    "csuSubspaceProject": "subspace:project",
    "csuBayesianTrain": "bayesian:train",
    "csuBayesianProject": "bayesian:project",
    "csuEBGMGraphFit": "ebgm:graph_fit",
    "csuEBGMFaceGraph": "ebgm:face_graph",
    "csuEBGMMeasure": "ebgm:measure",
    "csuAnalyzeRankCurve": "analyze:rank_curve",
    "csuAnalyzePermute": "analyze:permute",
    "csuAnalyzeTwoStage": "analyze:two_stage",
    "csuToolsReplicates": "tools:replicates",
    "csuToolsPGM2SFI": "tools:pgm_to_sfi",
    "csuToolsSFI2PGM": "tools:sfi_to_pgm",
}

command = LazyGroup(
    "classic",
    {name: f"csueval.classic.{place}" for name, place in COMMANDS.items()},
    help="CSU's own command lines, which are also installed under their names.",
)
